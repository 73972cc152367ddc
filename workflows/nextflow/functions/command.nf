// Builds commands in which users' names and paths stay text.

def quote(text) {
    return "'" + text.toString().replace("'", "'\\''") + "'"
}

// `--name=value` for each entry that has a value, and for each item of a list. An absent file is an empty list.
def flags(Map values) {
    return values
        .collectMany { name, value ->
            def items = value instanceof List ? value : [value]
            items.findAll { item -> item != null && item.toString() }.collect { item -> quote("--${name.replace('_', '-')}=${item}") }
        }
        .join(' ')
}

def namedFlags(List names, List files) {
    return flags([names, files.toList()].transpose().collectEntries())
}

// The inputs without a flag. They come last.
def operands(List values) {
    return (['--'] + values.collect { value -> quote(value) }).join(' ')
}

// Starts a stage's command. Its settings come as text, because Nextflow would take a file from a
// new plan for a changed input even if it says the same.
def stageCall(String binary, String settings, task) {
    def lines = settings.readLines().collect { line -> quote(line) }.join(' ')
    def write = "printf '%s\\n' ${lines} > settings.yaml"
    return "${write} && ${binary} --config settings.yaml --threads ${task.cpus} ${task.ext.args ?: ''}"
}

// Nextflow puts tags and file names into its own scripts and glob patterns, partly unescaped.
def escapeName(name) {
    return URLEncoder.encode(name.toString(), 'UTF-8').replace('*', '%2A').replace('+', '%20')
}
