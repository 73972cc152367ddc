import pytest
from engines import Driver
from projects import DEMO, DEMO_REFERENCES, Project, from_scratch, tables

# These take long or change the machine, so they run only when named: `make test-slow`.
collect_ignore = ["slow"]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def demo_tables():
    return from_scratch(tables, input=DEMO)


@pytest.fixture(scope="session")
def demo_model(tmp_path_factory):
    driver = Driver(tmp_path_factory.mktemp("model"))
    driver.run(input=DEMO)
    return driver.results / "model.safetensors"


@pytest.fixture(scope="session")
def referenced_demo_tables():
    """With the reference files, as in Nextflow's test profile and Snakemake's config."""
    return from_scratch(tables, input=DEMO, **DEMO_REFERENCES)
