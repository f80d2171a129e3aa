"""The wheel holds all that the product needs at run time."""

import os
import re
import subprocess
import sys
import zipfile

from support.project import REPOSITORY


def test_init_then_run_passes_from_the_wheel_alone(project, tmp_path_factory):
    dist, site = tmp_path_factory.mktemp("dist"), tmp_path_factory.mktemp("site")
    subprocess.run(
        [sys.executable, "-m", "uv", "build", "-q", "--wheel", "-o", dist, REPOSITORY], check=True
    )
    zipfile.ZipFile(next(dist.glob("*.whl"))).extractall(site)
    from_wheel = {"env": os.environ | {"PYTHONPATH": str(site)}}
    where = [sys.executable, "-c", "from xgr_suite.shipped import SHIPPED; print(SHIPPED)"]
    assert subprocess.check_output(where, text=True, **from_wheel).startswith(str(site))
    project.write("xgr-suite.toml", "# mine")
    assert "kept     xgr-suite.toml" in project.cli("init", **from_wheel).stdout
    done = project.cli("run", **from_wheel)
    assert done.returncode == 0, done.output


def test_links_between_the_docs_lead_somewhere():
    for page in [REPOSITORY / "README.md", *(REPOSITORY / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
            slugs = [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
            assert not anchor or anchor in slugs, f"{page.name} links to {path}#{anchor}"
