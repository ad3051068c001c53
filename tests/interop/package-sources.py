"""Makes tiny packages for npm, pip, Go, cargo and Maven in a folder, and serves it on loopback.

Usage: package-sources.py FOLDER [--maven]. When it listens, its address is in FOLDER/url.
Each request is noted in FOLDER/requests. PACKAGES has the word that each package gives.
"""

import functools
import hashlib
import http.server
import io
import json
import pathlib
import subprocess
import sys
import tarfile
import zipfile

PACKAGES = {"hello": {"1.0.0": "hello", "1.1.0": "howdy"}, "extra": {"1.0.0": "extra"}}

# Like setuptools, this builds a project for Python, and has to be fetched to do so.
BUILD_BACKEND = """
import os, zipfile
def build_editable(folder, *_, **__):
    name, info = "app-1.0-py3-none-any.whl", "app-1.0.dist-info"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("app.pth", os.path.abspath("src"))
        wheel.writestr(info + "/METADATA", "Metadata-Version: 2.1\\nName: app\\nVersion: 1.0\\n")
        wheel.writestr(info + "/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr(info + "/RECORD", "")
    return name
"""

root = pathlib.Path(sys.argv[1])


def save(path, content):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_bytes(content.encode() if isinstance(content, str) else content)


def tarball(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def npm_package(url, name, words):
    manifests = {}
    for version, word in words.items():
        manifest = {"name": name, "version": version}
        packed = tarball({"package/package.json": json.dumps(manifest),
                          "package/index.js": f"module.exports = '{word}';"})
        save(f"npm/{name}-{version}.tgz", packed)
        manifest["dist"] = {"tarball": f"{url}/npm/{name}-{version}.tgz",
                            "shasum": hashlib.sha1(packed).hexdigest()}
        manifests[version] = manifest
    save(f"npm/{name}", json.dumps({"name": name, "dist-tags": {"latest": max(words)},
                                    "versions": manifests}))


def wheel(name, version, code):
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}/__init__.py": code,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[console_scripts]\nsay-{name} = {name}:main\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    save(f"pypi/{name}/{name}-{version}-py3-none-any.whl", zipped(files))


def python_package(name, words):
    for version, word in words.items():
        wheel(name, version, f"import sys\nword = '{word}'\n"
                             "def main():\n    print(word, open(sys.argv[1]).read().strip())\n")


def go_module(name, words):
    module = f"corp.example/{name}"
    manifest = f"module {module}\n"
    save(f"go/{module}/@v/list", "".join(f"v{version}\n" for version in words))
    for version, word in words.items():
        save(f"go/{module}/@v/v{version}.info", json.dumps({"Version": f"v{version}"}))
        save(f"go/{module}/@v/v{version}.mod", manifest)
        save(f"go/{module}/@v/v{version}.zip",
             zipped({f"{module}@v{version}/go.mod": manifest,
                     f"{module}@v{version}/word.go": f'package {name}\nconst Word = "{word}"\n'}))


def crate(url, name, words):
    index = ""
    for version, word in words.items():
        packed = tarball({
            f"{name}-{version}/Cargo.toml": f'[package]\nname = "{name}"\nversion = "{version}"\n',
            f"{name}-{version}/src/lib.rs": f'pub const WORD: &str = "{word}";\n'})
        save(f"cargo/files/{name}/{version}/download", packed)
        index += json.dumps({"name": name, "vers": version, "deps": [], "features": {},
                             "cksum": hashlib.sha256(packed).hexdigest()}) + "\n"
    save(f"cargo/{name[:2]}/{name[2:4]}/{name}", index)
    save("cargo/config.json", json.dumps({"dl": f"{url}/cargo/files"}))


def maven_artifact():
    """The repository also has all of Debian's, for Maven's own plugins."""
    save("Hello.java", 'public class Hello { public static String word() { return "hello"; } }')
    subprocess.run(["javac", root / "Hello.java"], check=True)
    base = "maven/corp/hello/1.0/hello-1.0"
    save(f"{base}.jar", zipped({"Hello.class": (root / "Hello.class").read_bytes()}))
    save(f"{base}.pom", "<project><modelVersion>4.0.0</modelVersion><groupId>corp</groupId>"
                        "<artifactId>hello</artifactId><version>1.0</version></project>")
    for group in pathlib.Path("/usr/share/maven-repo").iterdir():
        (root / "maven" / group.name).symlink_to(group)


class NotingHandler(http.server.SimpleHTTPRequestHandler):
    def end_headers(self):
        """As at PyPI, a package may be kept for good, but a list of versions gets old."""
        if self.path.endswith(".whl"):
            self.send_header("Cache-Control", "max-age=365000000, immutable, public")
        super().end_headers()

    def log_message(self, *_):
        with open(root / "requests", "a") as requests:
            print(self.path, file=requests)


def main():
    handler = functools.partial(NotingHandler, directory=root)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    url = f"http://127.0.0.1:{server.server_port}"
    for name, words in PACKAGES.items():
        npm_package(url, name, words)
        python_package(name, words)
        go_module(name, words)
        crate(url, name, words)
    wheel("backend", "1.0.0", BUILD_BACKEND)
    save("requests", "")
    if "--maven" in sys.argv:
        maven_artifact()
    save("url", url)
    server.serve_forever()


main()
