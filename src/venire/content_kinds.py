"""The kinds of content that come with venire. See `ContentKind`."""

from venire.builders.items.builder import build_items, plan_items
from venire.builders.probes import build_probes, plan_probes
from venire.builders.triplets import build_triplets, plan_triplets
from venire.cards import probe_sections
from venire.judges.grounding import GROUNDING_TASK
from venire.judges.ranking import RANKING_TASK
from venire.judges.rating import RATING_TASK
from venire.study.content_kind import ContentKind
from venire.study.item_versions import judged_hashes
from venire.tables.items import ITEMS_TABLE
from venire.tables.judgments import RESPONSES
from venire.tables.probes import PROBES_TABLE, TRIPLETS_TABLE
from venire.validation.gates.cue import cue
from venire.validation.gates.gate_result import Gate
from venire.validation.gates.images import item_gates
from venire.validation.gates.probes import probe_gates, triplet_gates
from venire.validation.gates.probes.blind_ranking import blind_ranking_gates

ITEMS = ContentKind(
    table=ITEMS_TABLE,
    description="an image with its prompts, its group, how it was made, and each pool's consensus "
    "on each question",
    shown=judged_hashes,
    plan=plan_items,
    build=build_items,
    gates=(Gate(item_gates, since=1), Gate(cue, since=2)),
    judge_tasks=(RATING_TASK,),
)

PROBES = ContentKind(
    table=PROBES_TABLE,
    description="an image, an edit of it, a control, and a clean and a corrupted reasoning trace",
    shown=("question", "clean", "corrupted", "image", "image_flip", "image_null"),
    plan=plan_probes,
    build=build_probes,
    gates=(Gate(probe_gates, since=1),),
    judge_tasks=(GROUNDING_TASK,),
    card_section=probe_sections.probes_card,
    card_footnote=probe_sections.TEXT_GATES_NOTE,
    page_section=probe_sections.probes_page,
)

TRIPLETS = ContentKind(
    table=TRIPLETS_TABLE,
    description="an image, a question, and three responses from best to worst",
    shown=("image", "question", *RESPONSES, "fact_question", "fact_answer"),
    plan=plan_triplets,
    build=build_triplets,
    gates=(Gate(triplet_gates, since=1), Gate(blind_ranking_gates, since=2)),
    judge_tasks=(RANKING_TASK,),
    card_section=probe_sections.triplets_card,
    card_footnote=probe_sections.TEXT_GATES_NOTE,
    page_section=probe_sections.triplets_page,
)

BUILT_IN = (ITEMS, PROBES, TRIPLETS)
