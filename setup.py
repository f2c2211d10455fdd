"""Hands the metadata in settings.ini to setuptools."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup

parser = ConfigParser()
parser.read("settings.ini", encoding="utf-8")
settings = parser["DEFAULT"]

# Folders of the checkout that the wheel carries, so that it works anywhere.
BUNDLED = {"saw_nb.bundled.data": "data", "saw_nb.bundled.nbs.paper": "nbs/paper"}

setup(
    version=settings["version"],
    description=settings["description"],
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license_expression=settings["license"],
    install_requires=settings["requirements"].split(),
    extras_require={
        key.removeprefix("extra_"): value.split()
        for key, value in settings.items()
        if key.startswith("extra_")
    },
    entry_points={"console_scripts": settings["console_scripts"].split()},
    packages=[*find_packages(include=["saw_nb", "saw_nb.*"]), *BUNDLED],
    package_dir=BUNDLED,
    include_package_data=False,
    package_data={
        "saw_nb": ["py.typed", "weights/*"],
        "saw_nb.bundled.data": ["**/*"],
        "saw_nb.bundled.nbs.paper": ["*.ipynb"],
    },
)
