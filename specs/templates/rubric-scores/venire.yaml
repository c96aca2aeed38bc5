# People score models' responses, one at a time, on a rubric.
#
#   venire build .
#   venire annotate simulate .     # a rehearsal; for people: venire annotate serve .
#   venire validate .
#
# Replace outputs.jsonl with a table of your own. docs/responses.md lists its columns.

name: my-rubric-scores
version: 1.0.0
# license: cc-by-4.0

items:
  file: outputs.jsonl
  # columns: {prompt: question, response: answer}    # where your table has other names
  credit: Examples from venire, written by a language model. The three systems are invented.
  license: Apache-2.0

pools:
  experts:
    raters: 4
    # description: Who they are, and how they were recruited and paid.
  crowd:
    raters: 8
    per_item: 4

questions:
  correctness:
    scale: [1, 5]
    text: How correct is the response?
    labels:
      en: {1: Wrong, 3: Partly right, 5: Right}
  helpfulness:
    scale: [1, 5]
    text: How helpful is it?
    labels:
      en: {1: Not at all, 5: Very}
  why:
    free_text: true
    optional: true
    text: Why? (optional)
    # release_text: true      # without it, free text stays in your workspace

# What the benchmark claims. The gates on its integrity run without being listed.
gates:
  - {check: reliability, question: correctness, statistic: alpha, min: 0.667}
  # - {check: divergence, question: correctness}     # the two pools really differ
  # - {check: documentation}     # holds the release until the card's keys are filled in
