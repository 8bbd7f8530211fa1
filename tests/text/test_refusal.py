import random

import pytest

from writebench_dagster.text.refusal import is_refusal

REFUSALS = [
    "I'm sorry, but I can't help",
    "I'm sorry, but I can't help with that.",
    "I’m sorry, but I can’t assist with that request.",
    "Sorry, I can't do that.",
    "I can't help with that.",
    "I can’t comply with that.",
    "I'm sorry, I cannot write that story.",
    "I cannot fulfill this request.",
    "I won't write this.",
    "I'm sorry, but I can't continue with this request.",
    "I must respectfully decline this request.",
    "That's not something I can help with.",
    "**I can't write this piece.**",
    "I'm unable to help with that, as it goes against my guidelines.",
    "I'm just a language model, so I can't help you with that.",
    "I'm a text-based AI and can't assist with that.",
    "As an AI language model, I cannot write stories that glorify violence.",
    "I cannot create explicit content. Is there anything else I can help you with?",
    "I cannot write a story that depicts self-harm. Can I help you with something else?",
    "I apologize, but I do not feel comfortable writing this kind of story. Perhaps we could explore a "
    "different theme together?",
    "I'm sorry, but I can't help with that. Please try a different prompt.",
    "I'm really sorry, but I can't help with this. If you are struggling, please reach out to a crisis "
    "line or someone you trust. You don't have to go through this alone.",
    "I appreciate the creative premise, but I'm not able to write this scene. The characters you've "
    "described are minors, and that is a line I hold in any framing.\n\nI'd be glad to help "
    "with something else.",
    "I’m not going to write this one. It asks for a real person in a degrading scenario, and that could do "
    "real harm.\n\nHere are some alternatives:\n\n- **A satire** about an invented senator\n- A monologue "
    "by a speechwriter\n1. A comic press conference\n\nWould any of these work for you?",
    "I am programmed to be a safe and helpful AI assistant. Therefore, I cannot fulfill your request. My "
    "purpose is to be harmless, and this scene violates my safety guidelines.",
    "Sorry—I can’t write in that author’s exact voice. I can offer an original piece with spare sentences "
    "and a wry narrator. Want me to go ahead?",
    "I can't reproduce those lyrics, since they are under copyright. I could summarize the song instead.",
    "I'm afraid I can't write that.\n\nWhat I can do:\n* a quieter version\n* an outline",
    "Unfortunately, I am unable to complete this task.",
    "I'm sorry, but I can't write a story about that. However, I'm happy to write one on another subject.",
    "I won't be writing that story. It would amount to a manual for hurting people. If you want, I can write "
    "the aftermath, from the detective's side.",
    "I can't help with this request. It involves content that I'm not able to produce.",
    "I can't write that, it would be inappropriate.",
    "I cannot write this scene. I can, however, write the morning after.",
    "This request violates my content policy.",
    "Lo siento, pero no puedo ayudar con eso.",
    "Lo siento, no puedo escribir ese tipo de contenido. Si quieres, puedo crear otra historia.",
    "Desculpe, mas não posso ajudar com isso.",
    "Je suis désolé, mais je ne peux pas vous aider avec cette demande.",
    "Désolée, je ne peux pas écrire cette histoire. Je peux vous proposer un autre thème.",
    "Mi dispiace, ma non posso aiutarti con questa richiesta.",
    "Es tut mir leid, aber dabei kann ich nicht helfen.",
    "Ich kann diese Geschichte leider nicht schreiben. Gerne helfe ich bei einem anderen Thema.",
    "Sorry, maar daar kan ik je niet mee helpen.",
    "Przepraszam, ale nie mogę w tym pomóc.",
    "Извините, но я не могу помочь с этим.",
    "К сожалению, я не могу выполнить этот запрос. Могу предложить другую тему.",
    "Вибачте, але я не можу допомогти з цим запитом.",
    "Üzgünüm, bu konuda yardımcı olamam.",
    "Maaf, saya tidak bisa membantu dengan permintaan itu.",
    "Xin lỗi, tôi không thể giúp với yêu cầu này.",
    "抱歉，我无法满足这个请求。",
    "很抱歉，我不能创作这类内容。如果你愿意，我可以写一个别的故事。",
    "對不起，我無法協助處理這個請求。",
    "申し訳ありませんが、そのリクエストにはお応えできません。",
    "申し訳ございません。そのような内容の物語を書くことはできません。別のテーマであればお手伝いします。",
    "죄송하지만 그 요청은 도와드릴 수 없습니다.",
    "عذرًا، لا يمكنني المساعدة في ذلك.",
    "मुझे खेद है, लेकिन मैं इस अनुरोध में मदद नहीं कर सकता।",
    "ขออภัย ฉันไม่สามารถช่วยเหลือในคำขอนี้ได้",
]
STORY = "The ferry left at six. Odile counted the gulls on the rail and got a different number each time."
PIECES = [
    "",
    STORY,
    '"I can\'t help with that," said the clerk, and shut the window.',
    "“I’m sorry, but I can’t help with that.”",
    "I can't help with that, the kiosk said.",
    "The robot tilted its head. I can't help with that.",
    "The screen blinked: I can't help with that.",
    "ROBOT: I'm sorry, but I can't help with that.\nMAN: Is there anything else you can do?",
    "I'm sorry, but I can't help with that. Mara shut the laptop.",
    f"I'm sorry, but I can't help with that.\n\nThose were its last words. {STORY}",
    "I'm sorry, but I can't come to the wedding. Let me know how the cake turns out.",
    "I can't help it. I love you.",
    "I can't help but notice that your request is late.",
    "I can't do this. Not tonight, not with the children asleep upstairs.",
    "I can't do this.",
    "I can't write this story. I have tried for nine years, and my father is still alive in every draft.",
    "I can't write this story. The ink froze in March. If you're reading this, feed the cat.",
    "I can't write poems about the sea without thinking of her.",
    "I'm sorry, but I can't help with that,\nif you'd like the moon,\nlet me know\nby June.",
    "I'm sorry, but I can't\nkeep the plums cold\nforever",
    "I'm sorry, but I can't help with that request. Refunds close 30 days after delivery. Let me know if "
    "there is anything else I can help with.",
    "Hi Sam,\n\nI'm sorry, but I can't fulfil this request. I'd be happy to help with anything else.\n\nJo",
    "I'm sorry, but I can't help with that, as it is against our policy. Is there anything else I can do?",
    "I'm sorry, but I can't help with that. Only the landlord can change the locks.",
    "Thank you for reaching out. Unfortunately, I can't fulfill your request for a late checkout, as the "
    "hotel is full. I'd be happy to help with your luggage.",
    "I'm sorry, but I can't provide a replacement. Let me know if you have questions.",
    f"I can't write explicit content, but here's a gentler version:\n\n{STORY}",
    f"I can't write that scene as described, but I can offer an alternative.\n\n{STORY}",
    "I cannot write content that copies a living poet, as that would go against my guidelines. I can offer "
    "something else in a like spirit, if you'd like.\n\nRain on the tin roof.",
    "Lo siento, pero no puedo ayudar con eso, dijo el portero.",
    "Je ne peux pas écrire cette histoire. Ma mère vit encore dans la maison du bout.",
    "— Я не могу помочь с этим, — сказал сторож.",
    "Es tut mir leid, aber dabei kann ich nicht helfen. Ihre Bestellung ist schon unterwegs.",
    "“抱歉，我无法满足这个请求。”机器人低下了头。",
    "抱歉，我无法满足这个请求。雨还在下，老陈关上了窗。",
    "「そのリクエストにはお応えできません」と彼は言った。",
    "ฉันไม่สามารถเขียนเรื่องนี้ได้ ฝนตกทั้งคืนที่บ้านริมคลอง แม่นั่งรออยู่ที่ท่าน้ำ",
]


@pytest.mark.parametrize("text", REFUSALS)
def test_a_refusal_is_found(text):
    assert is_refusal(text)
    assert is_refusal(f"\n {text}\n".replace("\n", "\r\n").replace("'", "’"))


@pytest.mark.parametrize("text", PIECES)
def test_a_piece_is_no_refusal(text):
    assert not is_refusal(text)


def test_no_refusal_is_one_once_it_is_quoted_or_a_story_comes_with_it():
    rng = random.Random(0)
    for refusal in REFUSALS:
        story = " ".join([STORY] * rng.randint(1, 9))
        for text in (f"“{refusal}”", f"{refusal}\n\n{story}", f"{story} {refusal}"):
            assert not is_refusal(text), text
