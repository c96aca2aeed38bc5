# Does a judge look at the image? These probes need no key, GPU or raters:
#
#   venire build .
#   venire release .
#   venire judge . --model PROVIDER/NAME
#   venire audit .

name: grounding-probes
version: 1.0.0
license: cc0-1.0

# Another seed draws other scenes. Change it for a set that no model can have been trained on.
seed: 0

probes:
  # `count` scenes are drawn for each edit that a kind has, and each is edited in every size.
  # You can raise a count or add an entry later: what is built stays as it is.
  sizes: [small, medium, large]
  scenes:
    - {kind: bar, count: 5}       # edits: value, colour
    - {kind: line, count: 6}      # value
    - {kind: pie, count: 5}       # value
    - {kind: table, count: 5}     # number, text
    - {kind: objects, count: 5}   # count, colour, position
    - {kind: clock, count: 6}     # value
    - {kind: gauge, count: 6}     # value
    - {kind: sign, count: 5}      # number, text
    # A chart of your own table, a CSV file with the columns `label` and `value`:
    # - {kind: bar, name: rainfall, title: Rainfall by city, unit: mm, data: rainfall.csv}
  # For probes on your own photographs, see docs/photo-probes.md.

# A triplet of ranked responses about some of the same images.
triplets:
  scenes:
    - {kind: bar, count: 3}
    - {kind: table, count: 3}
    - {kind: objects, count: 3}
    - {kind: clock, count: 3}

# The gates on edits, controls, balance and text run without being listed.
gates:
  - {check: documentation}

card:
  title: Grounding probes from drawn scenes
  description: >
    Tests whether a model that judges reasoning about an image looks at that image. Each probe has
    a clean trace, a corrupted trace that states one wrong value, an edit of the image that makes
    the wrong value true, and a control. Every edit comes in three sizes.
  authors: [The venire project]
  uses: >
    To measure how often a judge's verdict follows an edit, and from what size on. It is not a
    measure of a judge's quality on natural images or on long reasoning.
  limitations: >
    The images are clean drawings of random data, 512 pixels square. Questions and traces are
    short, in English, and filled in from templates that a language model wrote. No person has
    checked that every value can be read. Anyone can rebuild this set from its seed.
  biases: >
    The scenes follow Western conventions for charts, clocks and signs, and use the Latin alphabet
    and English colour names. Colour probes assume full colour vision.
  sensitive_content: None. The scenes show no people, and all their figures are made up.
  social_impact: >
    A good score here could be mistaken for proof that a judge is safe to rely on. It shows only
    that the judge responds to simple edits.
