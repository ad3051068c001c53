"""Makes tiny packages for npm, pip, Go, cargo and Maven in a folder, and serves it on loopback.

Usage: package-sources.py FOLDER [--maven]. When it listens, its address is in FOLDER/url.
Each package gives the word "hello"; those named "extra" give "extra".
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


def npm_package(url, word):
    manifest = {"name": word, "version": "1.0.0"}
    packed = tarball({"package/package.json": json.dumps(manifest),
                      "package/index.js": f"module.exports = '{word}';"})
    save(f"npm/{word}-1.0.0.tgz", packed)
    manifest["dist"] = {"tarball": f"{url}/npm/{word}-1.0.0.tgz",
                        "shasum": hashlib.sha1(packed).hexdigest()}
    save(f"npm/{word}", json.dumps({"name": word, "dist-tags": {"latest": "1.0.0"},
                                    "versions": {"1.0.0": manifest}}))


def wheel(word):
    info = f"{word}-1.0.dist-info"
    files = {
        f"{word}.py": f"import sys\nword = '{word}'\n"
                      "def main():\n    print(word, open(sys.argv[1]).read().strip())\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {word}\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[console_scripts]\nsay-{word} = {word}:main\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"])
    save(f"pypi/{word}/{word}-1.0-py3-none-any.whl", zipped(files))


def go_module():
    name = "corp.example/hello"
    manifest = f"module {name}\n"
    save(f"go/{name}/@v/list", "v1.0.0\n")
    save(f"go/{name}/@v/v1.0.0.info", '{"Version": "v1.0.0"}')
    save(f"go/{name}/@v/v1.0.0.mod", manifest)
    save(f"go/{name}/@v/v1.0.0.zip",
         zipped({f"{name}@v1.0.0/go.mod": manifest,
                 f"{name}@v1.0.0/hello.go": 'package hello\nconst Word = "hello"\n'}))


def crate(url):
    packed = tarball({"hello-1.0.0/Cargo.toml": '[package]\nname = "hello"\nversion = "1.0.0"\n',
                      "hello-1.0.0/src/lib.rs": 'pub const WORD: &str = "hello";\n'})
    save("cargo/config.json", json.dumps({"dl": f"{url}/cargo/files"}))
    save("cargo/files/hello/1.0.0/download", packed)
    save("cargo/he/ll/hello", json.dumps({"name": "hello", "vers": "1.0.0", "deps": [],
                                          "features": {},
                                          "cksum": hashlib.sha256(packed).hexdigest()}))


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


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def main():
    handler = functools.partial(QuietHandler, directory=root)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    url = f"http://127.0.0.1:{server.server_port}"
    for word in "hello", "extra":
        npm_package(url, word)
        wheel(word)
    go_module()
    crate(url)
    if "--maven" in sys.argv:
        maven_artifact()
    save("url", url)
    server.serve_forever()


main()
