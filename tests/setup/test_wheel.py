import subprocess
import sys
import zipfile

PACKAGES = {"tracklens": "core", "tracklens_gui": "gui", "tracklens_assets": "assets"}


def test_the_wheel_holds_every_file_of_the_packages(tmp_path, pytestconfig):
    root = pytestconfig.rootpath
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=root, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == {
        path.relative_to(root / folder).as_posix()
        for package, folder in PACKAGES.items()
        for path in (root / folder / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
