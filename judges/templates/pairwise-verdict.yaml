# A short comparison, and then a verdict. Side A is whichever output is shown first.
user: |
  {% if image %}{{ image }}{% endif %}
  {% if prompt %}
  <prompt>
  {{ prompt }}
  </prompt>
  {% endif %}
  <response_A>
  {% if image_a %}{{ image_a }}{% endif %}
  {% if response_a %}
  {{ response_a }}
  {% endif %}
  </response_A>
  <response_B>
  {% if image_b %}{{ image_b }}{% endif %}
  {% if response_b %}
  {{ response_b }}
  {% endif %}
  </response_B>

  {% if first_question %}
  People were first asked: {{ first_question }}
  {% endif %}
  {{ question }}

  Compare the two in a few sentences. Neither their order nor their length makes one better. Then
  give one of these on a last line of its own:
  [[A>B]] if A is better
  [[B>A]] if B is better
  {% if "tie" in labels %}
  [[A=B=Good]] if they are equally good
  {% endif %}
  {% if "neither" in labels %}
  [[A=B=Bad]] if neither is any good
  {% endif %}
parser:
  regex: '\[\[([^][]+)\]\]'
  answers: {A>B: a, B>A: b, A=B=Good: tie, A=B=Bad: neither}
