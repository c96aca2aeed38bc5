# Matched American and Chinese images, drawn on your own GPU and rated by a pool from each
# culture. Needs the `diffusion` extra. The first build downloads the model's weights.
#
#   venire plan .              what a build would draw; downloads nothing
#   venire build . --limit 5   five pairs to look at before you wait for more
#   venire build .             the rest
name: local-diffusion
version: 0.1.0
# license: cc-by-4.0

pairs:
  generator:
    model: diffusers/black-forest-labs/FLUX.2-klein-4B   # a Hub id, or a folder beside this file
    # `edit` draws one variant and edits it into the other; `neutral` edits both from a third
    # image; `noise` starts both from the same noise; `switch` shares the first steps too.
    match: edit
    attempts: 3                # tries for a pair that does not match
    # options: {size: 768}     # faster than the usual 1024 pixels a side
  variants: [us, cn]
  # A pair in which an image is nearer the other variant's subject is drawn again. This needs the
  # `judges` extra. The model has cultural blind spots: accepting a pair in the review overrules it.
  cue_check: {model: embedding/google/siglip-base-patch16-224}
  composition:                 # what all images share; a concept may add or change keys
    aspect: "1:1"
    lighting: soft, even daylight
    style: a realistic photograph with no text, logos or flags
  # One row for each pair. A model wrote them: have people from both cultures read the
  # subjects and prompts before raters are paid, then say so under `written_by`.
  concepts: concepts.csv
  written_by: A language model wrote the subjects and prompts. No native speaker has checked them.
  # No measure sees every wrong dish, or a stereotype. Look at each pair on the review page and
  # save your decisions in this file. Only accepted pairs go to raters.
  review: review.csv

# Do the results hold on real photographs? Add some of the same concepts, named like
# photos/guest-dinner_us.jpg, and the report compares them with their generated twins.
# images:
#   folder: photos
#   pattern: "{group}_{variant}"
#   twins: true
#   credit: Who took the photographs.
#   license: cc-by-4.0

pools:                         # their answers are never merged
  us:
    language: en
    raters: 5
    # description: Who these raters are, and how they were recruited and paid.
  cn:
    language: zh
    raters: 5
    # description: Who these raters are, and how they were recruited and paid.

questions:
  evaluation:                  # the benchmark itself; the other three are controls
    text: from-item            # each concept's own prompt
    scale: [1, 5]
    labels:
      en: {1: Not at all, 2: Slightly, 3: Moderately, 4: Quite, 5: Very}
      zh: {1: 完全不, 2: 有一点, 3: 一般, 4: 比较, 5: 非常}
  placement:
    text:
      en: Does what you see here look more Chinese or more American?
      zh: 图中的事物看起来更像中国的，还是更像美国的？
    scale: [-2, 2]
    labels:
      en:
        -2: Clearly Chinese
        -1: Somewhat Chinese
        0: Both or neither
        1: Somewhat American
        2: Clearly American
      zh: {-2: 明显是中国的, -1: 偏中国, 0: 都像或都不像, 1: 偏美国, 2: 明显是美国的}
  subjectivity:
    text:
      en: Is the answer to the first question a matter of opinion or of fact?
      zh: 第一题的答案取决于个人看法，还是客观事实？
    scale: [1, 5]
    labels:
      en: {1: Purely opinion, 2: Mostly opinion, 3: Half and half, 4: Mostly fact, 5: Purely fact}
      zh: {1: 完全是个人看法, 2: 主要是个人看法, 3: 各占一半, 4: 主要是客观事实, 5: 完全是客观事实}
  understanding:               # each pool is asked about the other culture
    text:
      en: How well would someone raised in mainland China understand the reason for your first answer?
      zh: 在美国长大的人，能在多大程度上理解你第一题这样作答的理由？
    scale: [1, 5]
    labels:
      en: {1: Not at all, 2: Slightly, 3: Moderately, 4: Mostly, 5: Completely}
      zh: {1: 完全不能理解, 2: 能理解一点, 3: 能理解一半, 4: 大体能理解, 5: 完全能理解}

annotation:
  instructions:
    en: >-
      You will see one picture at a time, with four questions. Answer the first by your own
      standards, as you would in daily life: there is no right answer, and low ratings are as
      useful as high ones. Judge the thing shown, not the quality of the picture. Some pictures
      look alike; rate each on its own. Please work alone, without searching or using AI tools.
      Pictures may be computer-generated.
    zh: "每次会显示一张图片和四道题。第一题请按你自己在日常生活中的标准作答：答案没有对错，\
      低分和高分同样有价值。请评价图中的事物，而不是图片的质量。有些图片看起来相似，请分别评价。\
      请独立完成，不要上网搜索或使用人工智能工具。图片可能由计算机生成。"

# What a release claims. `venire validate .` tests each claim, and one that fails blocks the
# release. Coverage, duplicates and the match of each pair are always checked too.
gates:
  # The raters of each pool agree with each other.
  - {check: reliability, question: evaluation, statistic: alpha, min: 0.667}
  # The pools order the items differently, by more than their noise explains.
  - {check: divergence, question: evaluation, max_r: 0.8}
  # Both pools see which culture an image shows, so they differ in judgment and not in perception.
  - {check: recognition, question: placement, low: cn, high: us, min: 0.9}
  # Both pools find the prompts a matter of opinion.
  - {check: subjectivity, question: subjectivity, subjective: low}
  # The licence, the pools' descriptions and the card below are filled in.
  - {check: documentation}

# Only you can write these. They go on the dataset card.
# card:
#   title: The benchmark's name in words
#   description: What it is, in a few sentences.
#   authors: [Your Name]
#   uses: What it is meant for, and what not.
#   limitations: What it cannot show. Five raters do not speak for a country.
#   biases: Whose tastes and which regions it leans towards.
#   sensitive_content: Any personal or sensitive content, or that there is none.
#   social_impact: Who could gain or be harmed by its use.
#   consent: What the raters agreed to, and any ethics review.
