"""The report in headless Chromium."""

import io
import shutil
import xml.etree.ElementTree

import matplotlib.image
import numpy as np
import pandas as pd
import pytest
from helpers import grid, write, write_h5ad
from playwright.sync_api import sync_playwright
from support.programs import stage


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def show(browser):
    """Opens a report. Any console error, dialog or request fails the test."""
    page, faults = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on(
        "request",
        lambda request: (
            request.is_navigation_request() or request.url.startswith("blob:") or faults.append(request.url)
        ),
    )

    def open_report(path):
        page.goto(path.as_uri())
        assert page.evaluate("document.body.dataset.drawn") == "true", faults
        return page

    yield open_report
    page.close()
    assert faults == []


def colours(page, section):
    pixels = matplotlib.image.imread(io.BytesIO(page.locator(f"#{section} canvas").screenshot()))[..., :3]
    found, counts = np.unique((255 * pixels).round().reshape(-1, 3).astype(int), axis=0, return_counts=True)
    return {"#{:02x}{:02x}{:02x}".format(*colour) for colour in found[counts > 400]} - {"#ffffff"}


def test_the_demos_report_recolours_picks_and_saves(show, demo):
    page = show(demo / "report.html")
    sections = [
        "slices",
        "integration",
        "composition",
        "scores",
        "markers",
        "quality",
        "training",
        "methods",
    ]
    assert [own.get_attribute("id") for own in page.locator("section").all()] == sections
    domains = colours(page, "slices")
    assert len(domains) == 5 and "type3" in page.locator(".card").nth(3).inner_text()
    page.locator("#slices .legend button").nth(1).click()
    assert colours(page, "slices") & domains == {"#e69f00"} and page.locator(".card.faded").count() == 4
    page.get_by_text("Show all").first.click()
    for value in range(page.locator("#colour option").count())[:14]:
        page.select_option("#colour", index=value)
    page.locator(".card button:enabled").first.click()
    assert page.locator("#slices .ramp").count() == 1 and not colours(page, "slices") & domains
    for figure in page.locator("figure").all():
        with page.expect_download() as saved:
            figure.get_by_text("SVG").click()
        assert len(list(xml.etree.ElementTree.parse(saved.value.path()).iter())) > 5
        with page.expect_download() as saved:
            figure.get_by_text("PNG").click()
        assert matplotlib.image.imread(saved.value.path(), "png").std() > 0.01


def test_a_study_has_a_section_on_its_conditions_and_colours_by_them(show, study):
    page, found = show(study / "results/report.html"), pd.read_parquet(study / "results/differences.parquet")
    best = found.loc[found.p.idxmin()]
    row = page.locator("#conditions tr", has_text=best.feature).filter(has_text=f"Domain {best.group}")
    own = found[(found.group == best.group) & (found.adjusted_p < 0.05)].log2_fold_change
    assert row.locator("td").all_inner_texts()[4:6] == [str((own > 0).sum()), str((own < 0).sum())]
    assert all(text in page.inner_text("#conditions") for text in ("subject5", "Abundance", "Genes", "Motifs"))
    page.select_option("#colour", label="condition")
    assert {"#0072b2", "#e69f00"} <= colours(page, "slices")


@pytest.mark.parametrize("has_positions", [True, False])
def test_users_text_stays_text(show, tmp_path, has_positions):
    name, label = "<script>", '</script><img src=x onerror=alert(1)><!-- "data goes here"'
    counts = np.random.default_rng(0).poisson(np.kron(np.eye(2) * 5 + 1, np.ones((32, 15))))
    write_h5ad(
        tmp_path / "m.h5ad",
        counts,
        [f"<b>{gene}" for gene in range(30)],
        None,
        grid(8) if has_positions else None,
        label=[label] * 32 + ["b"] * 32,
        constructor=np.arange(64),
    )
    sheet = write(tmp_path / "s.csv", f"sample,matrix,condition,<b>\n{name},m.h5ad,<b>,<img>\nother,m.h5ad,<img>,\n")
    stage("sliceweave", "run", input=sheet, outdir=tmp_path / "out", trust_inputs="true")
    page = show(tmp_path / "out" / "report.html")
    page.select_option("#colour", label="Given label")
    assert all(text in page.inner_text("main") for text in (name, "</script><img", "<b>"))
    assert page.locator("img, b").count() == 0 and page.locator("script").count() == 2
    assert has_positions or "no positions" in page.inner_text("#warnings")


def test_an_embedding_alone_makes_a_report(show, tmp_path):
    pd.DataFrame({"sample": "s", "barcode": ["a"], "embedding": [[1.0]]}).to_parquet(tmp_path / "e.parquet")
    stage("write-report", input=tmp_path / "e.parquet", output=tmp_path / "r.html")
    assert "1 slice · 1 spot" in show(tmp_path / "r.html").inner_text("header")
