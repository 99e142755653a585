"""Getting around the page: history, keys, the timeline, and screens of two sizes."""
import pytest
from browser.tab import DESKTOP, PHONE, number

EVENT_MENU = "document.querySelector('select[aria-label=Event]').value"
# For each row in the table's first screenful: its height, and whether all of its name's last part and its first figure can be seen.
MEASURE_ROWS = """() => {
  const pane = document.getElementById("table-scroller").getBoundingClientRect();
  return [...document.getElementById("table-body").rows].filter((row) => row.getBoundingClientRect().bottom <= pane.bottom).map((row) => {
    const last = row.querySelector(".last"), name = last.getBoundingClientRect(), figure = row.lastChild.getBoundingClientRect();
    const isReadable = last.scrollWidth <= last.clientWidth + 1 || name.width > 130;
    return [row.offsetHeight, isReadable && name.right <= figure.left && figure.right <= pane.right];
  });
}"""


def view_of(tab):
    return tab.fragment(), tab.text("#total"), tab.text("#subject"), tab.text("#flame-controls"), list(tab.rows()), tab.do("evaluate", EVENT_MENU)


def test_back_forward_reload_and_a_copied_url(tab, show):
    show("archive:two")
    views = [view_of(tab)]
    tab.choose("Event", "page-faults")
    views.append(view_of(tab))
    tab.do("clickAt", *tab.box("steady")[:2])
    views.append(view_of(tab))
    assert "Zoom out" in tab.text("#flame-controls") and not tab.box("doubled") and tab.text("#subject h2") == "steady"
    tab.search("shared")
    views.append(view_of(tab))
    assert len({view[0] for view in views}) == 4

    for earlier in views[-2::-1]:
        tab.go(-1)
        assert view_of(tab) == earlier
    assert tab.do("evaluate", "document.getElementById('search').value") == ""
    tab.go(2)
    assert view_of(tab) == views[2]
    tab.do("reload")
    assert view_of(tab) == views[2] and not tab.box("doubled")
    tab.open("report.html", views[3][0])
    assert view_of(tab) == views[3]


def test_controls_are_in_step_after_a_visit_to_another_page(tab, show, work):
    show("archive:two")
    tab.choose("Event", "page-faults")
    left = view_of(tab)
    (work / "other.html").write_text("<!DOCTYPE html><title>other</title>")
    tab.open("other.html")
    tab.do("back")
    assert view_of(tab) == left and left[-1] == "page-faults"


def test_the_keyboard_reaches_everything(tab, show):
    show("archive:phases")
    parts = "#search, #filters, #timeline, #flame, #table-head, #table-body, #callers, #callees, #source"
    reached = []

    def tab_to(wanted):
        while wanted not in reached[-1:]:
            tab.press("Tab")
            reached.append(tab.call("(parts) => document.activeElement.closest(parts)?.id", parts))
            assert len(reached) < 60

    tab_to("timeline")
    tab.press("End", "Shift+ArrowLeft")
    assert "early" not in tab.rows()
    tab.press("Escape")
    tab_to("flame")
    tab.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight")
    assert tab.text("#flame-status").startswith("late · 33.3%, 1.00 s")
    tab.press("Enter")
    assert tab.text("#subject h2") == "late" and not tab.box("early")
    tab.press("Escape")
    assert tab.box("early")
    tab.press("ArrowLeft")
    assert tab.text("#flame-status").startswith("early ·")
    tab_to("table-body")
    tab.press("Home")
    assert tab.text("#subject h2") == "early"
    tab_to("callees")
    tab.press("Enter")
    assert tab.text("#subject h2") == "work"
    tab_to("source")
    assert set(reached) >= set(parts.replace("#", "").split(", "))
    tab.press("/", "l", "a")
    assert list(tab.rows()) == ["late"]


def test_the_timeline_shows_phases_to_scale_and_all_follows_its_range(tab, show):
    show("archive:phases", fragment="#unit=samples")
    lowest_colours = tab.call("""() => {
      const canvas = document.getElementById("timeline"), pen = canvas.getContext("2d");
      return Array.from({length: 100}, (_, percent) => [...pen.getImageData(canvas.width * (percent + 0.5) / 100, canvas.height - 20, 1, 1).data].slice(0, 3));
    }""")
    assert tab.text("#time-legend").split() == ["early", "late", "work"]
    early, late = tab.theme_colour("band0"), tab.theme_colour("band1")
    assert lowest_colours[:62] == [early] * 62 and lowest_colours[71:] == [late] * 29

    tab.click_row("work")
    assert list(tab.lines().values()) == [600] and list(tab.rows("#callers")) == ["early", "late"]
    area = tab.rectangle("#timeline")
    tab.do("drag", area["left"] + 0.8 * area["width"], area["right"] - 2, area["top"] + 10)
    chosen = number(tab.text("#total"))
    assert chosen == pytest.approx(650, abs=100) and "early" not in tab.rows() and not tab.box("early")
    assert list(tab.lines().values()) == [number(tab.rows()["work"]["self"])] == [pytest.approx(chosen / 5, abs=1)]
    assert list(tab.rows("#callers")) == ["late"]


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_cpp_names_stand_beside_their_numbers(tab, show, size):
    for terms in (["archive:shop"], ["{", "archive:shop", "}", "{", "archive:shop", "}"]):
        show(*terms, size=size)
        measured = tab.call(MEASURE_ROWS)
        assert len(measured) >= 10 and all(height < 30 and is_readable for height, is_readable in measured)
        assert tab.do("evaluate", "document.documentElement.scrollWidth") <= size[0]
        assert size == PHONE or tab.rectangle("#table-scroller")["bottom"] <= size[1]
