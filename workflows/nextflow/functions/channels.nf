// Makes the processes' inputs from the user's files, the plan and earlier results. A process with an empty input does not run.
// They are in one file, since the strict parser of Nextflow 25.04 fails on a shared file that includes another.

// A process takes an empty list for an absent file.
def optionalFile(path) {
    return path ? file(path, glob: false, checkIfExists: true) : []
}

// From a list, or from text with commas. A pattern's files are sorted by name.
def severalFiles(paths) {
    def names = paths instanceof List ? paths : (paths ?: '').toString().tokenize(',')
    return names.collectMany { name ->
        name instanceof Path ? [name] : files(name.toString(), checkIfExists: true).toSorted { path -> path.toString() }
    }
}

// Changes with any file that a stage may read for these paths. Nextflow sees neither into folders nor beside a matrix.
def stampOf(List paths) {
    def own = paths.findAll { path -> path instanceof Path && !path.startsWith(workflow.workDir) }
    def beside = own.findAll { path -> path.name.contains('.mtx') }.collectMany { path ->
        path.toRealPath().parent.listFiles().findAll { other -> other.name =~ /(barcodes|features|genes|peaks).*\.(tsv|bed|txt|csv)/ }
    }
    return (own + beside).collectMany { path -> filesIn(path) }.collect { path -> "${path} ${path.size()} ${path.lastModified()}" }.sort().join('\n').md5()
}

def filesIn(Path path) {
    // The vendors' pipelines keep their working files in folders named like SC_ATAC_COUNTER_CS.
    def entries = path.isDirectory() ? path.listFiles().findAll { entry -> entry.exists() && !(entry.name =~ /^\.|_CS$/) } : null
    return entries == null ? [path] : entries.collectMany { entry -> filesIn(entry) }
}

// A slice's inputs, with their stamp where Nextflow's cache sees it.
def stamped(Map meta, List values) {
    return [meta + [stamp: stampOf(values)]] + values
}

def unstamped(ch_slices) {
    return ch_slices.map { meta, folder -> [meta.subMap(['id']), folder] }
}

// Nextflow puts tags and file names into its own scripts and glob patterns, partly unescaped.
def escaped(name) {
    return URLEncoder.encode(name.toString(), 'UTF-8').replace('*', '%2A').replace('+', '%20')
}

// A map from column to text for each slice, in the sheet's order.
def readSheet(Path plan) {
    // splitCsv does not know that a doubled quote stands for a quote.
    def rows = plan.resolve('samples.csv').readLines().collect { line ->
        (line + ',').findAll('(?:"((?:[^"]|"")*)"|([^,]*)),') { _whole, quoted, bare -> quoted == null ? bare : quoted.replace('""', '"') }
    }
    return rows.tail().collect { row -> [rows.head(), row].transpose().collectEntries() }
}

// The run's steps with their stages, its results, and the conditions that hold.
def readSteps(Path plan) {
    return new groovy.json.JsonSlurper().parseText(plan.resolve('steps.json').text)
}

def isMade(ch_plan, String result) {
    return ch_plan.map { plan -> result in readSteps(plan).results }
}

def planFile(ch_plan, String name, String condition = null) {
    return ch_plan.map { plan -> !condition || condition in readSteps(plan).conditions ? plan.resolve(name) : [] }
}

// A step's settings, if the run has it. They are text, since Nextflow would take a new plan's file for a changed input.
// They end in the stamp of the user's files that the step reads: these, and those in these columns of the sheet.
def settingsOf(ch_plan, String step, List given = [], List columns = []) {
    return ch_plan.filter { plan -> readSteps(plan).steps[step] }.map { plan ->
        def names = given.flatten() + readSheet(plan).collectMany { row -> columns.collect { column -> row[column] } }
        plan.resolve("${readSteps(plan).steps[step]}.yaml").text + "# ${stampOf(names.collect { name -> optionalFile(name) })}\n"
    }
}

// [meta, row] for each slice, if the run has the step or none is named.
def rowsOf(ch_plan, String step = null) {
    return ch_plan.flatMap { plan -> !step || readSteps(plan).steps[step] ? readSheet(plan).collect { row -> [[id: row.sample], row] } : [] }
}

// A map from slice to text, for the slices that have some in this column.
def textsOf(ch_plan, String column) {
    return ch_plan.map { plan -> readSheet(plan).findAll { row -> row[column] }.collectEntries { row -> [row.sample, row[column]] } }
}

// The same as [names, files].
def cellsOf(ch_plan, String column) {
    return textsOf(ch_plan, column).map { cells -> [cells.keySet() as List, cells.values().collect { name -> optionalFile(name) }] }
}

// The first of the results that the run has, if the condition holds. The plan says so, lest a failure pass for an absence.
def chosen(Path plan, Map results, String condition) {
    def run = readSteps(plan)
    return results.keySet().find { name -> name in run.results && (!condition || condition in run.conditions) } ?: ''
}

// That result's items, or else one empty list.
def itemsOf(ch_plan, Map results, String condition) {
    return results
        .collect { name, ch_items -> ch_items.map { item -> [name, item] } }
        .inject(ch_plan.map { _plan -> ['', []] }) { ch_all, ch_next -> ch_all.mix(ch_next) }
        .combine(ch_plan)
        .filter { name, _item, plan -> name == chosen(plan, results, condition) }
        .map { _name, item, _plan -> item }
}

def firstMade(ch_plan, Map results, String condition = null) {
    return itemsOf(ch_plan, results, condition).first()
}

// Holds back a value until a result has been made, if the run makes it.
def onceMade(ch_plan, Map results, ch_value) {
    return firstMade(ch_plan, results).map { _result -> true }.combine(ch_value).map { _is_made, value -> value }.first()
}

// Gathers [meta, folder] into [names, folders]. If a slice failed, nothing goes on without it.
def inSheetOrder(ch_plan, Map results, String condition = null) {
    return itemsOf(ch_plan, results, condition)
        .toList()
        .map { pairs -> [pairs.findAll().collectEntries { meta, folder -> [meta.id, folder] }] }
        .combine(ch_plan.map { plan -> [chosen(plan, results, condition) ? readSheet(plan).collect { row -> row.sample } : []] })
        .filter { by_name, names -> by_name.keySet().containsAll(names) }
        .map { by_name, names -> [names, names.collect { name -> by_name[name] }] }
        .first()
}

// For each slice, its file in this column of the sheet, or else its folder.
def cellOr(ch_plan, String column, ch_slices) {
    return ch_slices.join(rowsOf(ch_plan)).map { meta, folder, row -> [meta, row[column] ? optionalFile(row[column]) : folder] }
}

// From a list of folders under the slices' escaped names to [meta, folder].
def bySlice(ch_plan, ch_folders, String suffix) {
    return rowsOf(ch_plan)
        .map { meta, _row -> [escaped(meta.id) + suffix, meta] }
        .join(ch_folders.flatMap { folders -> folders.collect { folder -> [folder.name, folder] } })
        .map { _name, meta, folder -> [meta, folder] }
}

// Gathers a map from flag to channel into [flags, files], without the tables that the run does not make.
def namedTables(Map channels) {
    return channels
        .collect { name, ch_table -> ch_table.map { table -> [name, table] } }
        .inject { ch_all, ch_next -> ch_all.mix(ch_next) }
        .toSortedList { first, second -> first[0] <=> second[0] }
        .map { pairs -> pairs.transpose() }
}
