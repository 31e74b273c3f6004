import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

from dbnivec import __version__
from dbnivec.pipeline.download import download_zip


def test_our_own_user_agent_is_sent_also_after_a_redirect(tmp_path, monkeypatch):
    agents, packed = [], io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("wav/a.txt", "hello")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            agents.append(self.headers["User-Agent"])
            self.send_response(301 if self.path == "/old.zip" else 200)
            self.send_header("Location", "/new.zip")
            self.end_headers()
            self.wfile.write(packed.getvalue())

    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        folder = download_zip(f"http://127.0.0.1:{server.server_port}/old.zip", tmp_path / "corpus")
        server.shutdown()
    assert (folder / "wav/a.txt").read_text() == "hello"
    assert agents == [f"dbnivec/{__version__}"] * 2
