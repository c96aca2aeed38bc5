# A study of images that you already have. Put them in images/, then:
#
#   venire build .
#   venire annotate import . ratings.csv     # columns: item, rater, pool, value
#   venire validate .
#
# With no ratings yet, collect them with `venire annotate serve .`, or rehearse with
# `venire annotate simulate .`.

name: my-benchmark
version: 1.0.0
# license: cc-by-4.0

images:
  folder: images
  # Each file is one item, named by its path. For pairs like tea_us.jpg and tea_cn.jpg, add:
  # pattern: "{group}_{variant}"
  # Or list the files in a table, with the columns file, group, variant, category, prompt.en:
  # items: items.csv
  # credit: Who made these images.
  # license: CC BY 4.0

pools:
  us:
    language: en
    raters: 5
    # description: Who they are, and how they were recruited and paid.
  cn:
    language: zh
    raters: 5
    # description:

questions:
  evaluation:
    scale: [1, 5]
    text:                     # or `text: from-item`, if each image has a prompt of its own
      en: How appealing do you find this?
      zh: 你觉得这有多吸引人？
    labels:
      en: {1: Not at all, 2: Slightly, 3: Moderately, 4: Quite, 5: Very}
      zh: {1: 完全不, 2: 有一点, 3: 一般, 4: 比较, 5: 非常}

# What the benchmark claims. The gates on its integrity run without being listed.
gates:
  - {check: reliability, question: evaluation, statistic: alpha, min: 0.667}
  - {check: divergence, question: evaluation, max_r: 0.8}
  - {check: documentation}    # holds the release until the commented keys are filled in

# For the dataset card. Only you can know these.
# card:
#   description:
#   authors: []
#   uses:
#   limitations:
#   biases:
#   sensitive_content:
#   social_impact:
#   consent:
