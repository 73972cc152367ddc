# What a job asks of a cluster.

# The megabytes and minutes of a job with small inputs.
BASE_REQUESTS = {"low": (2000, 30), "medium": (4000, 60), "high": (8000, 240)}


def load_mb(inputs: list[str]) -> int:
    """The megabytes that a job's inputs take in memory. Tables are unpacked whole, and most other files are streamed."""
    total = 0
    for path in (Path(str(name)) for name in inputs):
        # Of a folder only the tables count, since a vendor's also holds reads that no stage opens.
        for file in path.rglob("*.parquet") if path.is_dir() else [path]:
            if file.exists():
                total += file.stat().st_size * (8 if file.suffix == ".parquet" else 4)
    return total // 1_000_000


def requests(size: str) -> dict[str, Callable[..., int]]:
    """Memory and time, which grow with the inputs and with each retry."""
    base_mb, base_minutes = BASE_REQUESTS[size]
    return {
        "mem_mb": lambda wildcards, input, attempt: (base_mb + load_mb(input))
        * attempt,
        "runtime": lambda wildcards, input, attempt: (
            base_minutes + load_mb(input) // 200
        )
        * attempt,
    }
