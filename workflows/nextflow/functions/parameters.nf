// Help and checks from nextflow_schema.json, without a plugin that would have to be downloaded.
// The values of the run's settings are checked by `sliceweave plan`.

def readSchema(Path schema) {
    return new groovy.json.JsonSlurper().parseText(schema.text)['$defs'].values()
}

def parameterNames(groups) {
    return groups.collectMany { group -> group['properties'].keySet() as List }
}

def helpText(groups) {
    def sections = groups.collect { group ->
        def lines = group['properties'].collect { name, entry -> "  --${name.padRight(14)}${entry.description}" }
        ([group.title] + lines).join('\n')
    }
    return sections.join('\n\n')
}

def parameterFaults(groups, Map given, List stray, run) {
    def known = parameterNames(groups)
    def missing = groups.collectMany { group -> group.required ?: [] }.findAll { name -> given[name] == null }
    // A site's configuration may define parameters of its own, so only typed ones can be unknown.
    def typed = run.commandLine.tokenize().collect { word -> word.takeWhile { letter -> letter != '=' } }
    def unknown = given.keySet().findAll { name -> !(name in known) && ('--' + name) in typed }
    def switches = groups.collectMany { group -> group['properties'].findAll { _name, entry -> entry.type == 'boolean' }.keySet() as List }
    def bare = known.findAll { name -> !(name in switches) && given[name].toString() == 'true' }

    def faults = missing.collect { name -> "--${name} is required" }
    faults += unknown.collect { name -> "there is no parameter --${name}; there are ${known.join(', ')}" }
    faults += bare.collect { name -> "--${name} needs a value" }
    // Nextflow would drop all but the first file of a pattern that the shell expanded. It adds a `true` after -stub-run.
    faults += (stray - 'true').collect { word -> "${word} belongs to no parameter; give several files with commas, or as a pattern in quotes" }
    def profiles = run.profile.tokenize(',')
    if (profiles.intersect(['docker', 'podman', 'apptainer', 'singularity']) && !run.container) {
        faults += 'this profile needs --container IMAGE; docs/installing.md shows how to build one'
    }
    if ('conda' in profiles && !given.conda_env) {
        faults += 'this profile needs --conda_env FOLDER; docs/installing.md shows how to make one'
    }
    def earlier = given.outdir && run.stubRun ? file(given.outdir.toString(), glob: false).resolve('domains.parquet') : null
    if (earlier != null && earlier.exists() && earlier.size() > 0) {
        faults += "-stub-run would replace ${earlier} and the other results with empty files; choose another --outdir"
    }
    return faults
}
