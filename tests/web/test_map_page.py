"""The pages in Chromium. Every test also fails on a script's error or a request to another host."""

import datetime as dt
import io
import re

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
import xarray as xr
from matplotlib.colors import to_hex
from PIL import Image
from pydantic import SecretStr

from nordrain.formats.png import scales
from nordrain.geography.projection import project_km
from standins.stored_days import LATEST, SKAGERRAK, SUSPECT_ID
from standins.workbooks import workbook

HEADER = "id,lat,lon,precipitation_mm"
ROWS = [
    (f"g{row}{column}", 61.6 + row / 5, 25.2 + column / 2.5, 7.0 + row + column)
    for row in range(3)
    for column in range(3)
]
AMONG_GAUGES = (61.7, 25.4)
IN_TELEMARK = (59.5, 8.3)


def table(rows=ROWS, header=HEADER):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows), ""]).encode()


def painted(scale, values):
    return {to_hex(colour) for colour in scale.paint(np.array(values, float).ravel())}


def test_the_files_are_served_with_a_strict_policy_and_revalidated(site):
    for path in ("/", "/docs", "/web/main.js", "/web/leaflet.js", "/web/outlines.json"):
        reply = site.get(path)
        policy = reply.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy
        assert site.get(path, headers={"If-None-Match": reply.headers["etag"]}).status_code == 304
    for path in ("/web/routes.py", "/web/..%2Froutes.py", "/web/model.safetensors"):
        assert site.get(path).status_code == 404


def test_the_page_projects_as_proj_does(ui):
    lat, lon = (axis.ravel() for axis in np.meshgrid([25, 52, 60.5, 71, 84], [-35, 10, 25.3, 44]))
    there, back = zip(
        *ui.page.evaluate(
            """async places => {
              const { project, unproject } = await import("./web/projection.js");
              return places.map(([lat, lon]) => project({ lat, lon }))
                .map((xy) => [xy, Object.values(unproject(xy))]);
            }""",
            np.c_[lat, lon].tolist(),
        ),
        strict=True,
    )
    np.testing.assert_allclose(there, project_km(lat, lon) * 1000, rtol=0, atol=0.01)
    np.testing.assert_allclose(back, np.c_[lat, lon], rtol=0, atol=2e-5)


def test_it_opens_on_the_latest_day_and_steps_over_a_gap(ui, site):
    assert ui["source-title"].inner_text() == "4 December 2025"
    assert ui["period"].inner_text() == "3 Dec 2025, 06 UTC to 4 Dec 2025, 06 UTC · provisional"
    for credit in [*site.get("/v1/days/latest").json()["credits"], "Natural Earth"]:
        assert credit in ui["credits"].inner_text()

    ui.click(*IN_TELEMARK).press("Earlier day")
    assert ui["period"].inner_text() == "1 Dec 2025, 06 UTC to 2 Dec 2025, 06 UTC"
    assert "day=2025-12-02" in ui.page.url
    asked = next(url for url in reversed(ui.requests) if "/2025-12-02/point" in url)
    mean_mm = site.get(asked).json()["points"][0]["mean_mm"]
    assert ui.figures()["Expected"] == pytest.approx(mean_mm, abs=0.06)

    ui["day"].fill("2025-12-03")
    assert "3 December 2025 could not be mapped" in ui.settle()["problem"].inner_text()
    assert ui["source-title"].inner_text() == "2 December 2025"
    assert ui.press("Later day")["problem"].is_hidden()
    assert ui["source-title"].inner_text() == "4 December 2025"


VIEWS = {
    "Probability": ("wet_probability", scales.PROBABILITY),
    "Quantile": ("quantiles_mm", scales.AMOUNT),
    "Exceedance": ("exceedance", scales.PROBABILITY),
    "Members": ("members_mm", scales.AMOUNT),
    "Mean": ("mean_mm", scales.AMOUNT),
}


@pytest.mark.parametrize("source", ["stored day", "file"])
def test_each_view_paints_the_service_s_numbers_in_the_library_s_colours(ui, site, source):
    (lat, lon), body, day = IN_TELEMARK, b"", {"day": str(LATEST)}
    if source == "file":
        (lat, lon), body, day = AMONG_GAUGES, table(), {}
        ui.drop({"gauges.csv": body})
    levels = {"quantiles": 0.9, "thresholds_mm": 10, "members": 1}
    box = {"bbox": f"{lon - 0.02},{lat - 0.01},{lon + 0.02},{lat + 0.01}"}
    near = site.post("/v1/grid", params=day | levels | box, content=body).json()
    for name, (field, scale) in VIEWS.items():
        assert painted(scale, near[field]) & ui.view(name).colours(lat, lon), name
        assert ui["scale"].inner_text().split() == list(scale.labels)


def test_a_level_is_typed_or_stepped(ui):
    ui.view("Exceedance")["level"].fill("2.5")
    ui["level"].press("Enter")
    assert ui.settle()["legend-title"].inner_text() == "Probability of more than 2.5 mm (%)"
    assert ui.press("Higher").press("Higher").page.url.endswith("#view=exceedance&level=10")
    assert "thresholds_mm=5" in "".join(ui.requests)


def test_places_far_from_any_gauge_are_faded_and_hatched(ui):
    ui.drop({"two.csv": table([("a", 61.5, 24, 7), ("b", 63.3, 28.5, 7)])})
    far = ui.colours(63.3, 24.8)
    assert len(far) >= 2 and not far & {*scales.AMOUNT.colours, scales.LAND}
    assert ui.colours(61.6, 24.2) & set(scales.AMOUNT.colours)
    assert "little more than a guess" in ui.click(63.3, 24.8)["result"].inner_text()


def test_a_click_charts_the_place_and_a_suspect_gives_its_reason(ui, site):
    ui.click(*IN_TELEMARK)
    assert re.match(r"59\.[45]\d° N, 8\.[23]\d° E", ui["result"].inner_text())
    assert ui["result"].locator("svg .curve").is_visible()
    saved = pd.read_csv(ui.download("Save CSV").path())
    assert ui.figures()["Expected"] == pytest.approx(saved.mean_mm[0], abs=0.06)
    assert ui.figures()["90% range"] == pytest.approx(saved["quantiles_mm_0.05"][0], abs=0.06)

    rows = site.get("/v1/days/latest/gauges").json()["observations"]
    ui["suspects"].get_by_text(SUSPECT_ID).click()
    reason = next(row["reason"] for row in rows if row["id"] == SUSPECT_ID)
    assert reason in ui.settle()["result"].inner_text()
    assert "at sea" in ui.click(**SKAGERRAK)["result"].inner_text()


def test_a_drawn_catchment_gets_its_total(ui):
    corners = [(61.65, 25.3), (61.65, 25.9), (61.95, 25.6)]
    ui.drop({"gauges.csv": table()}).press("Draw a catchment")
    for corner in [*corners, corners[0]]:
        ui.click(*corner)
    area_km2 = shapely.Polygon(project_km(*np.transpose(corners))).area
    shown_km2 = float(re.search(r"Catchment of (\d+) km²", ui["result"].inner_text())[1])
    assert shown_km2 == pytest.approx(area_km2, rel=0.05)
    figures = ui.figures()
    assert 4 < figures["Expected"] < 14  # the gauges read 7 to 11
    total = figures["Expected"] * shown_km2 / 1000
    assert figures["Total, million m³"] == pytest.approx(total, rel=0.02)


def test_the_keyboard_alone_picks_a_place_and_draws_a_catchment(ui):
    keys = ui.page.keyboard
    ui["view-mean"].focus()
    keys.press("Tab")
    assert ui["keys"].is_visible()
    keys.press("Enter")
    assert "Any rain" in ui.settle().figures()

    ui["draw"].press("Enter")
    for arrow in ("ArrowUp", "ArrowLeft", "ArrowDown"):
        keys.press("Enter")
        keys.press(arrow)
        ui.page.wait_for_selector(".leaflet-pan-anim", state="detached")
    keys.press("Enter")
    keys.press("Backspace")
    assert ui["sketch-hint"].inner_text() == "3 corners"
    keys.press("Enter")
    keys.press("Enter")
    assert ui.settle()["result"].inner_text().startswith("Catchment of")


def test_a_phone_draws_by_touch_on_the_labelled_example(new_tab, site, monkeypatch):
    monkeypatch.setattr(site.resources.days.maps, "dates", list)
    ui = new_tab(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    ui.page.goto("/")
    assert ui.settle()["source-title"].inner_text() == "Simulated example"
    assert "not measurements" in ui["period"].inner_text()
    ui["draw"].tap()
    for corner in [(59.5, 8), (59.5, 9), (60, 8.5)]:
        ui.page.touchscreen.tap(*ui.pixel(*corner))
    ui["finish"].tap()
    assert ui.settle()["result"].inner_text().startswith("Catchment of")
    assert ui.page.evaluate("document.documentElement.scrollWidth") == 360


def test_what_is_shown_is_downloaded(ui):
    ui.view("Quantile")
    saved = ui.download("GeoTIFF")
    assert saved.suggested_filename == "nordrain-2025-12-04-quantile-90.tif"
    with rasterio.open(saved.path()) as raster:
        assert raster.descriptions == ("quantiles_mm_0.9", "nearest_gauge_km")

    ui.drop({"gauges.csv": table()}).view("Members").press("Higher")
    with xr.open_dataset(ui.download("NetCDF").path(), engine="netcdf4") as grid:
        assert (grid.attrs["seed"], grid.attrs["resolution_km"]) == (1, 1)
        colours = painted(scales.AMOUNT, grid.members_mm.median())
    picture = Image.open(io.BytesIO(ui.download("Picture").path().read_bytes())).convert("RGB")
    counts = {f"#{bytes(rgb).hex()}": count for count, rgb in picture.getcolors(2**24)}
    assert counts[colours.pop()] > 20_000  # far more than the key's swatch
    ui.press("Lower")


def test_a_workbook_and_a_provider_s_download_are_mapped_together(ui):
    smhi = (
        "Stationsnamn;Stationsnummer;Stationsnät;Mäthöjd (meter över marken)\n"
        "Påhittad;1;SMHIs stationsnät;2.0\n\n"
        "Parameternamn;Beskrivning;Enhet\n"
        "Nederbördsmängd;summa 1 dygn, 1 gång/dygn, kl 06;millimeter\n\n"
        "Tidsperiod (fr.o.m);Tidsperiod (t.o.m);Höjd (meter över havet);"
        "Latitud (decimalgrader);Longitud (decimalgrader)\n"
        "2020-01-01 00:00:00;2030-01-01 00:00:00;50.0;59.5;15.0\n\n"
        "Från Datum Tid (UTC);Till Datum Tid (UTC);Representativt dygn;Nederbördsmängd;Kvalitet\n"
        "2024-05-01 06:00:01;2024-05-02 06:00:00;2024-05-01;0.0;G\n"
        "2024-05-02 06:00:01;2024-05-03 06:00:00;2024-05-02;4.0;G\n"
    )
    rows = [["a", 59.6, 15.2, 3.0, dt.date(2024, 5, day)] for day in (2, 3)]
    book = workbook([[*HEADER.split(","), "date"], *rows])
    ui.drop({"own.xlsx": book, "smhi.csv": smhi.encode()})
    assert ui["period"].inner_text().endswith("to 3 May 2024, 06 UTC")
    assert ui["gauge-count"].inner_text().startswith("2 gauges, 2 wet")
    assert ui.press("Earlier day")["gauge-count"].inner_text().startswith("2 gauges, 1 wet")


def test_files_that_end_in_empty_days_still_open(ui):
    def days(amounts_mm):
        rows = [(f"2024-05-0{day}", "a", 61.6, 25.2, mm) for day, mm in amounts_mm.items()]
        return {"days.csv": table(rows, f"date,{HEADER}")}

    assert ui.drop(days({1: 3, 3: ""}))["period"].inner_text().endswith("to 1 May 2024, 06 UTC")
    assert ui["problem"].is_hidden()
    assert ui.press("Later day").press("Later day")["cures"].inner_text() == "Close"

    rows = [("2024-05-01", *ROWS[0]), ("2024-05-02", *ROWS[0]), ("2024-05-02", "b", 61, 25, -1)]
    assert ui.drop({"bad.csv": table(rows, f"date,{HEADER}")})["problem"].is_visible()
    assert ui.press("Earlier day")["source-title"].inner_text() == "bad.csv"


def test_a_bookmark_of_a_day_that_is_gone_says_so(ui):
    ui.page.evaluate("location.hash = 'day=2020-01-01'")
    ui["problem"].get_by_text("2020-01-01 is not stored").wait_for()
    assert ui.settle()["source-title"].inner_text() == "4 December 2025"


def test_a_refusal_is_in_words_keeps_the_map_and_offers_its_cure(ui):
    ui.drop({"bad.csv": table([*ROWS, ("minus", 61.5, 25, -4), ("lost", "north", 25, 1)])})
    assert re.search(r"bad.csv could not be mapped.*11.*-4", ui["problem"].inner_text(), re.S)
    assert ui["source-title"].inner_text() == "4 December 2025"
    ui.press("Leave out the bad rows")
    assert ui["gauge-count"].inner_text().startswith("9 gauges")
    assert "-4" in ui["notes"].text_content()

    ui.drop({"readings.csv": table([("Home", 5)], "id,precipitation_mm")})
    with ui.page.expect_file_chooser() as choosing:
        ui.press("Choose a list of stations")
    stations = table([("Home", 61.6, 25.2)], "id,lat,lon")
    choosing.value.set_files({"name": "stations.csv", "mimeType": "text/csv", "buffer": stations})
    ui["gauge-count"].get_by_text("1 gauge,").wait_for()

    ui.settle().page.route("**/v1/grid*", lambda route: route.abort())
    ui["view-probability"].click()
    assert "did not answer" in ui.settle()["problem"].inner_text()
    assert ui["view-mean"].is_checked()
    ui.page.unroute_all()
    assert ui.press("Try again")["legend-title"].inner_text().startswith("Probability")


def test_markup_in_names_stays_text(ui):
    name = "<b>Oslo</b><img src=x>"
    rows = [*ROWS[:4], (name, *ROWS[4][1:3], 400), *ROWS[5:]]
    ui.drop({"<b>bad.csv": table([*rows, ("x", "<b>", 25, 1)])})
    assert ui["problem"].inner_text().count("<b>") == 2
    ui.press("Leave out the bad rows").click(*ROWS[4][1:3])
    ui.page.mouse.move(*np.add(ui.pixel(*ROWS[4][1:3]), 2))
    for id in ("suspects", "result", "map"):  # the map has the tooltip
        assert name in ui[id].inner_text()
    for id in ("source-title", "period", "notes"):
        assert "<b>" in ui[id].text_content()
    assert ui.page.locator("b, img[src=x]").count() == 0


def test_a_late_answer_never_replaces_a_newer_one(ui):
    # The answer is held in the page, past the point at which aborting the request would stop it.
    ui.page.evaluate("""() => {
      const { json } = Response.prototype;
      Response.prototype.json = async function () {
        Response.prototype.json = json;
        const answer = await this.json();
        await new Promise((resolve) => (window.release = resolve));
        return answer;
      };
    }""")
    ui["view-probability"].check()
    ui.page.wait_for_function("() => !!window.release")
    ui.view("Quantile").page.evaluate("release(); new Promise((done) => setTimeout(done))")
    assert ui["legend-title"].inner_text() == "90% quantile of the amount (mm)"


def test_a_key_is_asked_for_and_stays_out_of_urls(new_tab, site, monkeypatch):
    key = "k" * 32
    locked = site.resources.settings.model_copy(update={"api_keys": (SecretStr(key),)})
    monkeypatch.setattr(site.resources, "settings", locked)
    ui = new_tab()
    ui.page.goto("/#day=2025-12-01&view=quantile&level=75")
    for question, answer in (("Ask whoever runs it", "wrong"), ("not accepted", f" {key} ")):
        ui["key-dialog"].get_by_text(question).wait_for()
        ui["key"].fill(answer)
        ui["key"].press("Enter")
    assert ui.settle()["source-title"].inner_text() == "1 December 2025"
    assert ui["legend-title"].inner_text().startswith("75% quantile")
    assert ui.download("NetCDF").path().stat().st_size
    assert not any(key in url for url in [*ui.requests, ui.page.url])


def test_the_api_s_manual_runs_a_call_offline(new_tab):
    page = new_tab().page
    page.goto("/docs")
    page.get_by_text("/healthz").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    assert "alive" in page.locator(".live-responses-table").inner_text()
