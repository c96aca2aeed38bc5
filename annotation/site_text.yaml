# The Chinese is model-written, and no native speaker has checked it.
en:
  title: Rating study
  consent_title: Before you start
  consent: >-
    You will be asked to rate some items for a research study. Your answers, the time that you take and
    your participant id will be stored. Your answers may be published under a pseudonym, without your id.
    Taking part is voluntary, and you can stop at any time.
  agree: I agree, and want to take part
  decline: I do not agree
  declined: You have chosen not to take part. You can close this page.
  background_title: About you
  background: These questions are optional. Only counts for groups of people are published.
  no_answer: No answer
  optional: optional
  instructions_title: Instructions
  instructions: >-
    You have {total} items. Each answer is saved when you press Next. To take a break, close this page,
    and open your link again on any device.
  lease: After {minutes} minutes without an answer, your remaining items may go to other people.
  comprehension: Please answer these questions about the instructions. You have two tries.
  try_again: That was not all correct. Please read the instructions again. You have one more try.
  screened_out: Thank you for your time. Your answers to the check mean that you cannot take part.
  continue: Continue
  progress: "{number} of {total}"
  next: Next
  back: Back
  prompt: Prompt
  response: Response
  image: Image to be rated
  zoom: Enlarge the image
  close: Close
  keys: Press the key shown on an answer, then Enter. + enlarges the image.
  required: Please answer question {number}.
  invalid: This is not one of the possible answers to question {number}.
  not_saved: Your answer has not been saved yet. Check your connection, and press the button again.
  image_failed: The image has not loaded. Reload the page, or report it under “Skip this item”.
  skip: Skip this item
  skip_reason: Why are you skipping it?
  broken_image: The image is broken or does not load
  unclear: I do not understand it
  uncomfortable: I would rather not see or judge it
  other: Another reason
  done_title: Thank you
  done: You have finished, and all your answers are saved.
  code: "Your code:"
  return: Return to the study platform
  full: This study has no free places at the moment. Thank you for your interest.
  expired: Your time ran out, and your remaining items went to other people. Your answers so far are saved.
  closed: This link is no longer active. Please contact the person who sent it.
  unknown_link: This link is not valid. Check that it is complete, or ask the person who sent it.
  no_id: This link lacks a valid participant id. Please open it from the study platform.
  taken_part: This participant id cannot take part here, or has taken part already.
  busy: Too many people are arriving at once. Please try again later.
  too_long: What you sent is too long. Please go back, and shorten it.
  label_studio: >-
    Click an answer or press its key. Submit (Ctrl+Enter, or ⌘+Enter on a Mac) saves it. After changing an
    earlier answer, press Update, or the change is lost. Skip passes over an item, and deletes its answer.
    The arrow > moves on without saving.
zh:
  title: 评分研究
  consent_title: 开始之前
  consent: 本研究将请你对一些内容进行评分。我们会保存你的回答、作答用时和参与者编号。你的回答可能以化名形式公开，但不含你的编号。参与完全自愿，你可以随时退出。
  agree: 我同意并愿意参加
  decline: 我不同意
  declined: 你已选择不参加，可以关闭本页面。
  background_title: 关于你
  background: 以下问题可以不答。我们只会公开按群体汇总的人数。
  no_answer: 不作答
  optional: 选答
  instructions_title: 作答说明
  instructions: 你共有 {total} 项内容。每次点击“下一项”，回答即被保存。如需休息，可关闭本页面，之后在任何设备上再次打开你的链接。
  lease: 如果 {minutes} 分钟内没有作答，剩余内容可能会分给其他人。
  comprehension: 请回答以下关于作答说明的问题。你有两次机会。
  try_again: 回答不完全正确。请再读一遍说明，你还有一次机会。
  screened_out: 感谢你抽出时间。根据你对检查题的回答，你无法参加本研究。
  continue: 继续
  progress: 第 {number} 项，共 {total} 项
  next: 下一项
  back: 上一项
  prompt: 输入
  response: 回答
  image: 待评分的图片
  zoom: 放大图片
  close: 关闭
  keys: 按选项上标出的按键，再按回车键。按 + 可放大图片。
  required: 请回答第 {number} 题。
  invalid: 这不是第 {number} 题的可选答案。
  not_saved: 你的回答尚未保存。请检查网络连接，然后再按一次按钮。
  image_failed: 图片未能加载。请刷新页面，或在“跳过此项”中报告。
  skip: 跳过此项
  skip_reason: 为什么跳过？
  broken_image: 图片损坏或无法加载
  unclear: 我看不懂
  uncomfortable: 我不想看或不想评价此内容
  other: 其他原因
  done_title: 谢谢
  done: 你已完成，所有回答均已保存。
  code: 你的代码：
  return: 返回研究平台
  full: 本研究目前没有空余名额。感谢你的关注。
  expired: 作答已超时，剩余内容已分给其他人。你此前的回答已保存。
  closed: 此链接已失效。请联系发送链接的人。
  unknown_link: 此链接无效。请检查链接是否完整，或联系发送链接的人。
  no_id: 此链接缺少有效的参与者编号。请从研究平台打开。
  taken_part: 此参与者编号无法在此参加，或已经参加过。
  busy: 同时进入的人数过多，请稍后再试。
  too_long: 你提交的内容过长。请返回并缩短。
  label_studio: 点击选项，或按选项下方的按键。点击 Submit 或按 Ctrl+Enter（Mac 上为 ⌘+Enter）保存。修改之前的回答后须点击 Update，否则修改不会保存。Skip 表示跳过，并会删除该项的回答。箭头 > 只翻页，不保存。
