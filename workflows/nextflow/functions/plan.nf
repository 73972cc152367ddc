// Reads what `sliceweave plan` wrote and checked, and makes channels of it. A process with an empty input does not run.

// A map from column to text for each slice, in the sheet's order.
def readSheet(Path plan) {
    def rows = plan.resolve('samples.csv').readLines().collect { line -> cells(line) }
    return rows.tail().collect { row -> [rows.head(), row].transpose().collectEntries() }
}

// Whether the run has one of the optional steps.
def hasStep(Path plan, String step) {
    return new groovy.json.JsonSlurper().parseText(plan.resolve('steps.json').text)[step]
}

// splitCsv does not know that a doubled quote stands for a quote.
def cells(String line) {
    return (line + ',').findAll('(?:"((?:[^"]|"")*)"|([^,]*)),') { _whole, quoted, bare ->
        quoted == null ? bare : quoted.replace('""', '"')
    }
}

// The plan, if the run has this step.
def planWith(ch_plan, String step) {
    return ch_plan.filter { plan -> hasStep(plan, step) }
}

def planWithout(ch_plan, String step) {
    return ch_plan.filter { plan -> !hasStep(plan, step) }
}

def settingsOf(ch_plan, String stage) {
    return ch_plan.map { plan -> plan.resolve("${stage}.yaml").text }
}

// [meta, row] for each slice.
def rowsOf(ch_plan) {
    return ch_plan.flatMap { plan -> readSheet(plan).collect { row -> [[id: row.sample], row] } }
}

// The one item of ch_yes if the run has this step, and otherwise that of ch_no.
def either(ch_plan, String step, ch_yes, ch_no) {
    return ch_yes
        .map { item -> [true, item] }
        .mix(ch_no.map { item -> [false, item] })
        .combine(ch_plan)
        .filter { side, _item, plan -> side == hasStep(plan, step) }
        .map { _side, item, _plan -> item }
        .first()
}

// Gathers [meta, file] into [names, files], both empty if the run lacks the step that makes them.
// If a slice failed, nothing goes on without it.
def inSheetOrder(ch_files, ch_plan, String step) {
    return ch_files
        .toList()
        .map { pairs -> [pairs.collectEntries { meta, found -> [meta.id, found] }] }
        .combine(ch_plan.map { plan -> [hasStep(plan, step) ? readSheet(plan).collect { row -> row.sample } : []] })
        .filter { by_name, names -> by_name.keySet().containsAll(names) }
        .map { by_name, names -> [names, names.collect { name -> by_name[name] }] }
        .first()
}

// Gathers a map from flag to channel into [flags, files], without the tables that the run does not make.
def namedTables(Map channels) {
    return channels
        .collect { name, ch_table -> ch_table.map { table -> [name, table] } }
        .inject { ch_all, ch_next -> ch_all.mix(ch_next) }
        .toSortedList { first, second -> first[0] <=> second[0] }
        .map { pairs -> pairs.transpose() }
}
