// The megabytes that a task's inputs take in memory. Tables are unpacked whole, and most other files are streamed.
def loadMb(List inputs) {
    def sizes = inputs
        .collectMany { staged -> staged instanceof List ? staged.toList() : [staged] }
        .collectMany { staged -> filesRead(staged.toRealPath()) }
        .collect { path -> path.size() * (isTable(path) ? 8 : 4) }
    return sizes.sum(0).intdiv(1000000)
}

// Of a folder only the tables count, since a vendor's also holds reads that no stage opens.
def filesRead(Path path) {
    return path.isDirectory() ? path.listFiles().findAll { entry -> isTable(entry) } : [path]
}

def isTable(Path path) {
    return path.name.endsWith('.parquet')
}
