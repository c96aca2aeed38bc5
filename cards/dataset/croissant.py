"""Croissant 1.0 metadata with its responsible-AI fields, as far as the spec states them."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from venire._util.text import join_words, pluralize
from venire.cards.dataset.card import citation_of, models_in
from venire.cards.dataset.metadata import Tables
from venire.specs.hub import RatingSource
from venire.specs.images import ImageSource
from venire.specs.items import ItemTable
from venire.study.item_parts import models_named
from venire.study.study import Study
from venire.tables import CONTENT

CROISSANT, HUB_CROISSANT = "croissant.json", "croissant-hub.json"

_VOCABULARY = [
    *("citeAs", "column", "extract", "field", "fileProperty", "fileObject", "fileSet", "format"),
    *("includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField", "path", "recordSet"),
    *("references", "regex", "repeated", "replace", "samplingRate", "separator", "source"),
    *("subField", "transform", "equivalentProperty"),
]
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "prov": "http://www.w3.org/ns/prov#",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _VOCABULARY},
}
_TYPES = {"string": "sc:Text", "double": "sc:Float", "int64": "sc:Integer", "bool": "sc:Boolean"}
_PARQUET = "application/x-parquet"


def _croissant(
    study: Study, tables: Tables, schemas: Mapping[str, pa.Schema], hashes: Mapping[str, str]
) -> dict[str, Any]:
    spec, card = study.spec, study.spec.card
    shards = [path for splits in tables.values() for paths in splits.values() for path in paths]
    description = card.description or f"The benchmark {spec.name}, built with venire."
    metadata = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": spec.name,
        "version": spec.version,
        "description": description + " Its ratings are simulated." * study.simulated,
        "license": spec.license,
        "url": f"https://huggingface.co/datasets/{card.repo}" if card.repo else card.homepage,
        "datePublished": card.published and card.published.isoformat(),
        "citeAs": citation_of(spec),
        "creator": [{"@type": "sc:Person", "name": author} for author in card.authors],
        "inLanguage": spec.languages,
        **_responsible_ai(study),
        "distribution": [
            *(_file(path, hashes[path]) for path in shards),
            *(_file_set(name) for name in tables),
        ],
        "recordSet": [_record_set(name, schemas[name]) for name in tables],
    }
    return {key: value for key, value in metadata.items() if value not in (None, [], "")}


def croissant_files(
    study: Study, tables: Tables, schemas: Mapping[str, pa.Schema], hashes: Mapping[str, str]
) -> dict[str, dict[str, Any]]:
    """By name. One reads the files beside it; the other, for sending on alone, those on the Hub."""
    spec, local = study.spec, _croissant(study, tables, schemas, hashes)
    if not (spec.card.repo and spec.card.published):
        return {CROISSANT: local}
    tag = f"{local['url']}/tree/refs%2Ftags%2F{spec.version}"
    # The format demands a hash even of a repository, and mlcroissant checks none.
    repo = _node("FileObject", "repo") | {
        "contentUrl": tag,
        "encodingFormat": "git+https",
        "sha256": "main",
    }
    sets = [_file_set(name) | {"containedIn": {"@id": "repo"}} for name in tables]
    return {CROISSANT: local, HUB_CROISSANT: local | {"distribution": [repo, *sets]}}


def _responsible_ai(study: Study) -> dict[str, Any]:
    spec, card = study.spec, study.spec.card
    sources = set(study.items["source"])
    other_content = any(len(study.tables[name]) for name in CONTENT if name != "items")
    made = bool(sources & {"generated", "scene"}) or other_content
    named = models_named(study.items)
    # Outputs that name no model may be people's.
    unknown = None if spec.items else False
    models = sorted({str(model["model"]) for model, _ in models_in(study.items)})
    taken: list[ImageSource | ItemTable | RatingSource] = [*spec.images, *spec.items, *spec.ratings]
    hubs = [source.hub for source in taken if source.hub]
    origins = [
        *(f"https://huggingface.co/datasets/{hub.repo}/tree/{hub.revision}" for hub in hubs),
        *(source.credit for source in taken if source.credit),
        *([spec.base] if spec.base else []),
        *models,
        *named,
    ]
    if "scene" in sources or spec.probes or spec.triplets:
        origins.append("The definitions in spec.json")
    protocol = [
        f"{name}: answered with {question.describe_answers()}."
        for name, question in spec.questions.items()
    ]
    names = list(spec.pools)
    pools = f"rated by {pluralize(len(names), 'pool')} ({join_words(names)}), " if names else ""
    return {
        "rai:dataLimitations": card.limitations,
        "rai:dataBiases": card.biases,
        "rai:personalSensitiveInformation": card.sensitive_content,
        "rai:dataUseCases": card.uses,
        "rai:dataSocialImpact": card.social_impact,
        "rai:hasSyntheticData": made or study.simulated or bool(named) or unknown,
        "rai:dataAnnotationProtocol": " ".join(filter(None, [*protocol, card.consent])),
        "rai:annotatorDemographics": [
            f"{name}: {pool.description}" for name, pool in spec.pools.items() if pool.description
        ],
        "prov:wasDerivedFrom": list(dict.fromkeys(origins)),
        "prov:wasGeneratedBy": f"Built with venire from spec.json, {pools}and gated (gates.json).",
    }


def _file(path: str, sha256: str) -> dict[str, str]:
    about = {"contentUrl": path, "encodingFormat": _PARQUET, "sha256": sha256}
    return _node("FileObject", path) | about


def _file_set(table: str) -> dict[str, str]:
    about = {"encodingFormat": _PARQUET, "includes": f"{table}/*.parquet"}
    return _node("FileSet", f"{table}-shards") | about


def _record_set(table: str, schema: pa.Schema) -> dict[str, Any]:
    return {**_node("RecordSet", table), "field": [_field(table, column) for column in schema]}


def _node(kind: str, name: str) -> dict[str, str]:
    return {"@type": f"cr:{kind}", "@id": name, "name": name}


def _field(table: str, column: pa.Field) -> dict[str, Any]:
    source = {"fileSet": {"@id": f"{table}-shards"}, "extract": {"column": column.name}}
    field = {"@type": "cr:Field", "@id": f"{table}/{column.name}", "name": column.name}
    if pa.types.is_struct(column.type):
        content = source | {"transform": {"jsonPath": "bytes"}}
        return field | {"dataType": "sc:ImageObject", "source": content}
    if pa.types.is_list(column.type):
        return {**field, "dataType": "sc:Integer", "repeated": True, "source": source}
    return field | {"dataType": _TYPES[str(column.type)], "source": source}
