# Ranked responses, to test or to train a judge. Scenes need no key, GPU or raters:
#
#   venire build .
#   venire release .

name: triplets
version: 1.0.0
license: cc0-1.0

# Another seed draws other scenes. Change it for a set that no model can have been trained on.
seed: 0

# No image is ever in both. A scene keeps its split when you add more.
splits: {train: 0.8, test: 0.2}

triplets:
  # `count` scenes are drawn for each edit that a kind has, and each gives one triplet.
  scenes:
    - {kind: bar, count: 24}      # edits: value, colour
    - {kind: line, count: 24}     # value
    - {kind: pie, count: 24}      # value
    - {kind: table, count: 24}    # number, text
    - {kind: objects, count: 24}  # count, colour, position
    - {kind: clock, count: 24}    # value
    - {kind: gauge, count: 24}    # value
    - {kind: sign, count: 24}     # number, text
  # A vision model can also write triplets from your own images, questions and answers.
  # written:
  #   writer: {model: openai/MODEL, base_url: "http://localhost:8000/v1", price: free}
  #   file: questions.csv   # with the columns image, question, answer and response

# The gates on answers, splits and text run without being listed.
gates:
  - {check: documentation}

card:
  title: Ranked responses about drawn scenes
  description: >
    Each image has a question and three responses, from best to worst: a correct one, one that
    reasons soundly from a wrong visual fact, and one whose fact and reasoning are both wrong.
    Each states its own value of the fact. Text alone shows which reasoning is broken, so a judge
    that never looks at the image can rank half of the triplets right.
  authors: [The venire project]
  uses: >
    To test whether a judge prefers a response that matches the image, and to train it to. Train
    on the train split only.
  limitations: >
    The images are clean drawings of random data. Responses are short, in English, and filled in
    from templates that a language model wrote; broken reasoning is always one slip in the last
    step. Both splits use the same templates, so a gain on the test split says little about
    natural images.
  biases: >
    The scenes follow Western conventions for charts, clocks and signs, and use the Latin alphabet
    and English colour names.
  sensitive_content: None. The scenes show no people, and all their figures are made up.
  social_impact: >
    A judge that is trained on these may seem more trustworthy than it is on real images.
