# People choose the better of two models' responses, and the report ranks the models.
#
#   venire build .
#   venire annotate simulate .     # a rehearsal; for people: venire annotate serve .
#   venire validate .
#
# Replace outputs.jsonl with a table of your own. docs/responses.md lists its columns.

name: my-pairwise
version: 1.0.0
# license: cc-by-4.0

items:
  file: outputs.jsonl
  comparisons: 30     # drawn from one row for each output; drop it if your rows hold two already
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
  better:
    compare: [a, b, tie]      # `neither` may be added
    text: Which response is better?
  why:
    free_text: true
    optional: true
    text: Why? (optional)
    # release_text: true      # without it, free text stays in your workspace

# What the benchmark claims. The gates on its integrity run without being listed.
gates:
  - {check: reliability, question: better, statistic: alpha, min: 0.667}
  # - {check: divergence, question: better}     # the two pools really differ
  # - {check: documentation}     # holds the release until the card's keys are filled in
