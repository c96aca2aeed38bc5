# A whole study in miniature, with drawn scenes and simulated raters. It needs no key or GPU:
#
#   venire build .
#   venire annotate simulate .
#   venire validate .
#   venire release .

name: rehearsal
version: 1.0.0
license: cc0-1.0

pairs:
  generator: {model: scenes}
  variants: [us, cn]
  concepts: concepts.yaml
  written_by: A language model. No native speaker has checked the Chinese.

pools:
  us: {language: en, raters: 5, description: Simulated raters who stand in for people in the US.}
  cn: {language: zh, raters: 5, description: Simulated raters who stand in for people in mainland China.}

# To rate these scenes with real people, change this to [main].
rounds: [simulated]

questions:
  evaluation:
    scale: [1, 5]
    text: from-item
    labels:
      en: {1: Not at all, 2: Slightly, 3: Moderately, 4: Quite, 5: Very}
      zh: {1: 完全不, 2: 有一点, 3: 一般, 4: 比较, 5: 非常}
  placement:
    scale: [-2, 2]
    text:
      en: Where would you sooner expect to see this?
      zh: 你觉得这更可能出现在哪里？
    labels:
      en: {-2: Surely China, -1: Likely China, 0: Either, 1: Likely the US, 2: Surely the US}
      zh: {-2: 肯定是中国, -1: 可能是中国, 0: 都有可能, 1: 可能是美国, 2: 肯定是美国}

# What the benchmark claims. The gates on its integrity run without being listed.
gates:
  - {check: reliability, question: evaluation, statistic: alpha, min: 0.667}
  - {check: divergence, question: evaluation, max_r: 0.8}
  - {check: recognition, question: placement, low: cn, high: us}
  - {check: documentation}

card:
  title: Everyday cues, a rehearsal
  description: >
    Pairs of everyday scenes that differ in one cue which is read differently in the US and in
    mainland China, such as the colour of a rising share price or a missing floor number.
  authors: [The venire project]
  uses: To try venire from end to end. It cannot be used to evaluate a judge.
  limitations: The scenes are drawings, and the ratings scatter around invented means.
  biases: The invented means reflect what a language model expects of the two countries.
  sensitive_content: None. The scenes show no people, and their names and numbers are made up.
  social_impact: Mistaken for real ratings, these would spread untested claims about two cultures.
  consent: No person took part.
