"""Getting images onto a server under opaque names, and checking that they load."""

from collections.abc import Iterable
from pathlib import Path

from venire._util.errors import CheckError
from venire._util.files import atomic_write
from venire._util.hashing import file_digest
from venire._util.images import suffix_of
from venire._util.parallel import parallel_map
from venire._util.progress import progress
from venire.annotation.label_studio.client import LabelStudioClient
from venire.workspace.opaque_ids import OpaqueIds
from venire.workspace.store import Workspace

_LOCAL_FILES = "/data/local-files/?d=pictures/"
_HEAD = 4096  # bytes that are fetched back


def _image_names(workspace: Workspace, images: Iterable[str]) -> dict[str, str]:
    """By image hash, in the order of the names: any other order would show which are pairs."""
    opaque_id = OpaqueIds(workspace)
    names = {image: opaque_id("image", image) + suffix_of(workspace.get(image)) for image in images}
    return dict(sorted(names.items(), key=lambda entry: entry[1]))


def copy_images(workspace: Workspace, images: Iterable[str], folder: Path) -> dict[str, str]:
    """Copy images to a folder that Label Studio serves. Returns their URLs by hash."""
    names = _image_names(workspace, images)

    def copy(image: str) -> None:
        path = folder / names[image]
        if not path.is_file() or file_digest(path) != image:
            atomic_write(path, workspace.get(image))

    list(parallel_map(copy, list(names), "Copying images"))
    return {image: _LOCAL_FILES + name for image, name in names.items()}


def send_images(
    client: LabelStudioClient, workspace: Workspace, images: set[str]
) -> dict[str, str]:
    """Copy images to a local server, or upload them. Returns their URLs by hash."""
    if folder := client.address.image_folder:
        return copy_images(workspace, images, folder)
    return _upload(client, workspace, _image_names(workspace, images))


def allow_local_files(client: LabelStudioClient, project: int) -> None:
    """Give a project a local storage, without which the server answers 404 for every file."""
    storages = client.sdk.import_storage.local
    if client.address.image_folder and not storages.list(project=project):
        storages.create(project=project, path=str(client.address.image_folder), title="Pictures")


def check_images(
    client: LabelStudioClient, workspace: Workspace, image_urls: dict[str, str]
) -> None:
    """Raise unless every image loads: the server would let raters submit without seeing one."""

    def fault(image: str) -> str:
        headers = {"Range": f"bytes=0-{_HEAD - 1}"}
        reply = client.send("GET", image_urls[image].lstrip("/"), headers=headers)
        with workspace.path(image).open("rb") as file:
            right = reply.is_success and reply.content[:_HEAD] == file.read(_HEAD)
        return "" if right else f"{client.address.url}{image_urls[image]} ({reply.status_code})"

    if faults := list(filter(None, parallel_map(fault, list(image_urls), "Checking images"))):
        raise CheckError(
            f"{len(faults):,} of {len(image_urls):,} images do not load, so no task was added.",
            faults[0],
            "Check the server's storage and its log. Deleting the project 'Pictures' there, if "
            "it has one, makes the next push upload them again.",
        )


def _upload(
    client: LabelStudioClient, workspace: Workspace, names: dict[str, str]
) -> dict[str, str]:
    """Into one project without a config: any other refuses them, and all can share its files."""
    if not names:
        return {}
    key = OpaqueIds(workspace)("pictures")
    project = next((p.id for p in client.projects() if key in (p.description or "")), None)
    if project is None:
        about = f"Holds the images of the raters' projects. {key}"
        project = client.sdk.projects.create(title="Pictures (do not delete)", description=about).id

    def uploaded() -> dict[str, str]:
        files = client.request(
            "GET", f"api/projects/{project}/file-uploads", params={"all": "true"}
        )
        return {
            f["file"].rpartition("-")[2]: f["file"] for f in reversed(files.json()) if f["size"]
        }

    there = uploaded()
    missing = [image for image, name in names.items() if name not in there]
    with progress("Uploading images", len(missing)) as advance:
        for image in missing:
            client.request(
                "POST",
                f"api/projects/{project}/import",
                params={"commit_to_project": "false"},
                files={"file": (names[image], workspace.get(image))},
            )
            advance()
    there = uploaded() if missing else there
    return {image: f"/data/{there.get(name, name)}" for image, name in names.items()}
