"""Images on the server, under names that tell nothing, and proven to load."""

from collections.abc import Iterable
from pathlib import Path

from venire._util.errors import CheckError
from venire._util.files import atomic_write
from venire._util.hashing import file_digest
from venire._util.images import suffix_of
from venire._util.parallel import parallel_map
from venire._util.progress import progress
from venire.annotation.assignments.tasks import OpaqueIds
from venire.annotation.label_studio.client import LabelStudioClient
from venire.workspace.store import Workspace

LOCAL_FILES = "/data/local-files/?d=pictures/"

_HEAD = 4096  # bytes that are fetched back


def picture_names(workspace: Workspace, images: Iterable[str]) -> dict[str, str]:
    """By image hash, in the order of the names: any other order would show which are pairs."""
    disguise = OpaqueIds(workspace)
    names = {image: disguise("image", image) + suffix_of(workspace.get(image)) for image in images}
    return dict(sorted(names.items(), key=lambda entry: entry[1]))


def copy_pictures(workspace: Workspace, names: dict[str, str], folder: Path) -> None:
    def copy(image: str) -> None:
        path = folder / names[image]
        if not path.is_file() or file_digest(path) != image:
            atomic_write(path, workspace.get(image))

    list(parallel_map(copy, list(names), "Copying images"))


def place_pictures(
    client: LabelStudioClient, workspace: Workspace, images: set[str]
) -> dict[str, str]:
    """The address of each image, as a task's data gives it."""
    names = picture_names(workspace, images)
    if folder := client.address.pictures:
        copy_pictures(workspace, names, folder)
        return {image: LOCAL_FILES + name for image, name in names.items()}
    return _upload(client, workspace, names)


def allow_local_files(client: LabelStudioClient, project: int) -> None:
    """Without a storage record, the server answers 404 for every file."""
    storages = client.sdk.import_storage.local
    if client.address.pictures and not storages.list(project=project):
        storages.create(project=project, path=str(client.address.pictures), title="Pictures")


def check_pictures(
    client: LabelStudioClient, workspace: Workspace, addresses: dict[str, str]
) -> None:
    """The server takes tasks whose images do not load, and so does its Submit button."""

    def fault(image: str) -> str:
        headers = {"Range": f"bytes=0-{_HEAD - 1}"}
        reply = client.send("GET", addresses[image].lstrip("/"), headers=headers)
        with workspace.path(image).open("rb") as file:
            right = reply.is_success and reply.content[:_HEAD] == file.read(_HEAD)
        return "" if right else f"{client.address.url}{addresses[image]} ({reply.status_code})"

    if faults := list(filter(None, parallel_map(fault, list(addresses), "Checking images"))):
        raise CheckError(
            f"{len(faults):,} of {len(addresses):,} images do not load, so no task was added.",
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
    holder = next((p.id for p in client.projects() if key in (p.description or "")), None)
    if holder is None:
        about = f"Holds the images of the raters' projects. {key}"
        holder = client.sdk.projects.create(title="Pictures (do not delete)", description=about).id

    def uploaded() -> dict[str, str]:
        files = client.request("GET", f"api/projects/{holder}/file-uploads", params={"all": "true"})
        return {
            f["file"].rpartition("-")[2]: f["file"] for f in reversed(files.json()) if f["size"]
        }

    there = uploaded()
    missing = [image for image, name in names.items() if name not in there]
    with progress("Uploading images", len(missing)) as advance:
        for image in missing:
            client.request(
                "POST",
                f"api/projects/{holder}/import",
                params={"commit_to_project": "false"},
                files={"file": (names[image], workspace.get(image))},
            )
            advance()
    there = uploaded() if missing else there
    return {image: f"/data/{there.get(name, name)}" for image, name in names.items()}
