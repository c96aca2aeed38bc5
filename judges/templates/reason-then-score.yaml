# A short assessment, and then a score on the question's own scale.
user: |
  {% if image %}{{ image }}{% endif %}
  {% if prompt %}
  <prompt>
  {{ prompt }}
  </prompt>
  {% endif %}
  {% if response or response_image %}
  <response>
  {% if response_image %}{{ response_image }}{% endif %}
  {% if response %}
  {{ response }}
  {% endif %}
  </response>
  {% endif %}

  {% if first_question %}
  People were first asked: {{ first_question }}
  {% endif %}
  {{ question }}
  {% for point, label in labels.items() %}
  {{ point }} = {{ label }}
  {% endfor %}

  Assess this in a few sentences. Then give a number from {{ low }} to {{ high }} on a last line of
  its own, in this form: Rating: [[N]]
parser:
  regex: '\[\[\s*(-?[\d.]+)\s*\]\]'
