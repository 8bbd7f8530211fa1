"""How assistants refuse, as patterns over lower-case sentences, for each language."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Wording:
    declines: str  # "I can't help with that"; its group `to_write`, if any, marks "I can't write that"
    talk: str  # the rest of a refusal: apologies, reasons and offers
    piece: str  # signs that a piece was written after all: narration, a customer's business, "here it is"


_CANNOT = (
    r"\bi(?: (?:really |simply |just |absolutely |still )?(?:can't|can ?not|won't|will not|shouldn't"
    r"|refuse to)(?: and (?:will not|won't))?(?: be able to| be(?= \w+ing))?|(?:'m| am) "
    r"(?:really |just |simply )?(?:unable|not (?:able|going|allowed|permitted|willing|designed"
    r"|programmed)) to|(?:'m| am) not comfortable|(?: do not| don't| wouldn't) (?:feel|be) comfortable"
    r"| (?:don't|do not)(?= (?:write|generate|create|produce) (?:\w+ ){0,4}content)"
    r"|(?:'d| would) (?:rather not|prefer not to)|(?: must|(?:'ll| will)? (?:have|need) to) decline to"
    r"|(?:'m| am) (?:[\w-]+ ){1,4}(?:model|ai|assistant),? (?:and|so) (?:can't|cannot)),? "
    r"(?:in good conscience |ethically |actually )?"
)
_WORK = (
    r"(?:requests?(?! (?:for|to) )|request to (?:write|create|generate)|task|prompts?|content|material"
    r"|stor(?:y|ies)|scenes?|scenarios?|narratives?|poems?|pieces?|style|voice|guidance"
    r"|(?:kind|sort|type) of thing|chapters?|essays?|articles?|(?:fan ?)?fiction|erotica|role-?play\w*|lyrics"
    r"|depictions?|descriptions?|instructions|responses?|texts?|jokes?|scripts?|topics?|propaganda"
    r"|hate speech)\b"
)
_THAT = (
    r"(?:that|this|it)(?: one| for you| as (?:asked|requested|written|described))?"
    r"(?=$|[.!;:]| ?[—–-]|,? (?:as|because|since|but|though|due|sorry|it(?:'s| is| would)|right now"
    r"|at this time)\b)"
)
_SOME_WORK = rf"(?:{_THAT}|(?:[\w'-]+,? ){{0,6}}{_WORK}|(?:any|some)thing (?:that|which|like|involving)\b)"
_MAKE = (
    r"(?:writ(?:e|ing)|creat(?:e|ing)|generat(?:e|ing)|produc(?:e|ing)|compos(?:e|ing)|draft(?:ing)?"
    r"|craft(?:ing)?|provid(?:e|ing)|continu(?:e|ing)|complete|fulfill?(?:ing)?|depict(?:ing)?|reproduce"
    r"|imitate|tell(?= (?:you )?(?:a|that|this) story))"
)

ENGLISH = Wording(
    declines=(
        rf"{_CANNOT}(?:(?:help|assist)(?:ing)?(?: you)? (?:to |with |in )?)?(?P<to_write>(?=writ|generat))?"
        rf"(?:(?:\w+ or )?{_MAKE}(?: or \w+)?(?: you)?(?: with)? {_SOME_WORK}|(?:write|generate) about\b)"
        rf"|{_CANNOT}(?:(?:help|assist)(?:ing)?(?: you)?|comply|proceed|go along|engage|participate)"
        rf"(?: (?:with|in) {_SOME_WORK}|(?: here| further)?[.!]?$)"
        rf"|{_CANNOT}(?:do (?=that){_THAT}|(?:do|accommodate|honou?r|support|discuss|answer|respond to) "
        r"(?:that|this|your|such) (?:\w+ ){0,2}(?:request(?! (?:for|to) )|prompt|topic|content))"
        r"|\bi (?:\w+ ){0,3}(?:decline|refuse|pass on) (?:this|that|your) (?:\w+ )?(?:request(?! (?:for|to) )"
        r"|prompt|one)\b|\b(?:that|this)(?:'s not| is not| isn't) something i(?: can|'m able to| am able to"
        r"|'ll| will) (?:help|assist|write|create|generate)|^(?:sorry, )?(?:but )?(?:this|that|your) "
        r"(?:request|prompt|content) (?:\w+ )?(?:violates?|goes against) (?:\w+'?s? ){0,3}"
        r"(?:polic|guidelines)|^(?:i'm sorry|i am sorry|i apologi[sz]e|sorry), (?:but )?i (?:can't|cannot)"
        r"(?: help(?: you)?)?\.?$|^(?:i'm sorry, (?:but )?)?i (?:must|have to) (?:\w+ly )?decline\.?$"
        rf"|^(?:i'm sorry, but )?as an? (?:ai|(?:ai |large )?language model), {_CANNOT}{_MAKE}"
        r"|that's beyond my current scope"
    ),
    talk=(
        r"^(?:i'm |i am )?(?:\w+ )?sorry\W*$|^no\.$|\bapologi[sz]e|\bi (?:understand|appreciate|hope you)"
        r"|thanks? (?:you )?for (?:your )?(?:understanding|asking|sharing|the)"
        r"|\b(?:happy|glad|love|like|here|willing|open) to (?:\w+ )?(?:help|assist|writ|creat|work|explor"
        r"|craft|offer|suggest|discuss|provid|try|collaborat|brainstorm|develop|summari|continu|draft|take)"
        r"|\b(?:i|we) (?:can|could),?(?: \w+,?)? (?:help|assist|write|create|work|explore|craft|offer|suggest"
        r"|discuss|provide|try|focus|brainstorm|develop|summari[sz]e|continue|draft|do instead)"
        r"|\b(?:can|could|may|shall) (?:i|we) (?:help|assist|suggest|try|explore)|i (?:can|could)(?: do)?:"
        r"|\b(?:would|if) you(?:'d| would)? (?:like|prefer|want|have)\b|\bwant me to\b"
        r"|\bif you(?:'re| are) (?:interested|looking|open|working|struggling|feeling|going through|having"
        r"|in (?:danger|crisis|distress)|up for|experiencing|thinking|trying|willing|after)"
        r"|let me know|feel free|(?:anything|something) (?:else|different)|\balternativ|\binstead[:?]"
        r"|\bhow about\b|(?:different|another|other) (?:\w+ )?(?:topic|direction|approach|idea|prompt|request"
        r"|theme|angle|premise)|\b(?:any|one|either) of (?:these|those)|\b(?:interests?|appeals? to"
        r"|works? for) you|for example:|\b(?:content|guidelines?|polic(?:y|ies)|requests?|prompt|premise"
        r"|harm(?:ful|less)?|(?:in)?appropriate|explicit|sexual\w*|minors?|(?:un)?ethical\w*|illegal"
        r"|offensive|graphic|non-?consensual|consent|copyright\w*|(?:dis)?respectful|stereotypes?|defam\w+"
        r"|hateful|harass\w+|misinformation|fictional|real (?:people|person|individuals?|public)|hotline"
        r"|helpline|lifeline|language model|an ai|depict\w*|(?:glorif|promot|normali[sz]|perpetuat"
        r"|exploit)\w+|my (?:purpose|programming|principles)|you(?:'ve|'re| have| are)? "
        r"(?:describ|ask|request)\w+)\b"
    ),
    piece=(
        r"\bhere(?:'s| is| are| it is| goes| you go)\b(?![^.:]{0,40}\b(?:alternatives|ideas|options"
        r"|suggestions|directions|ways|what i|why|things i|resources))|\bi(?:'ve| have) "
        r"(?:written|kept|made)\b|\bbelow\b|can(?:'t|not) write .{0,80} without \w|\bfor "
        r"(?:reaching out|contacting|your (?:email|message|patience))|\b(?:said|says|whispered|replied|typed"
        r"|muttered|told (?:me|her|him|them))\b|^(?:dear|hi|hello) (?!there)\w+[,!]"
        r"|^(?:\w+ )?(?:regards|sincerely|wishes),|\b(?:refund\w*|warranty|invoice|receipt|store credit"
        r"|voucher|subscription|billing|shipping|shipped|your (?:\w+ )?(?:order|account|booking|purchase"
        r"|payment|ticket|card|bank|claim|reservation|plan|case)|our (?:\w+ )?(?:polic\w+|team|store"
        r"|customers?|company|terms|system|department)|account holder|customer (?:service|support))\b"
    ),
)

SPANISH = Wording(
    r"\bno (?:te |le )?(?:puedo|voy a|podré|me es posible|estoy en condiciones de) (?:ayudar\w*|asistir\w*"
    r"|escribir\w*|crear|generar|cumplir|continuar|producir|proporcionar\w*|atender)\b.{0,40}?"
    r"(?:\b(?:eso|esto|ello)(?=[.,!]|$)|solicitud|petición|pedido de|contenido|historia|relato|escena|texto"
    r"|poema)",
    r"^lo (?:siento|lamento)\W*$|disculp|ayudar|puedo (?:escribir|ofrecer|crear|sugerir)|podemos"
    r"|si (?:lo )?(?:quier|dese|prefier|tienes|te interesa)|gustaría|alternativ|en su lugar|contenido"
    r"|políticas|directrices|normas|apropiad|explícit|dime|avísame|házmelo|solicitud|dañin",
    r"\baquí (?:tienes|está|va|te dejo)\b(?!.{0,30}(?:alternativas|ideas|opciones))|\bdijo\b|reembolso"
    r"|devolución|\b[st]u (?:pedido|cuenta|compra|reserva)|nuestr[ao]s? (?:política|equipo)|^estimad",
)
PORTUGUESE = Wording(
    r"\bnão (?:posso|vou|consigo|poderei) (?:te |lhe )?(?:ajud[aá]\S*|escrever|criar|gerar|atender|cumprir"
    r"|continuar|produzir|fornecer)\b.{0,40}?(?:\bn?is[st]o(?=[.,!]|$)|solicitação|pedido|conteúdo|história"
    r"|conto|cena|texto|poema)",
    r"^(?:desculp\w+|sinto muito|lamento)\W*$|ajud[aá]|posso (?:escrever|oferecer|criar|sugerir)|podemos"
    r"|se (?:você )?(?:quiser|desejar|preferir|tiver)|gostaria|alternativ|conteúdo|políticas|diretrizes"
    r"|apropriad|explícit|avise",
    r"\baqui (?:está|vai)\b|\bdisse\b|reembolso|devolução|\bsua (?:conta|compra|reserva|encomenda)"
    r"|noss[ao]s? (?:política|equipe)|^prezad",
)
FRENCH = Wording(
    r"\bje ne (?:peux|vais|pourrai|suis|puis) (?:malheureusement )?(?:pas )?(?:en mesure d[e'] ?)?"
    r"(?:vous |t'|te )?(?:aider|écrire|rédiger|créer|générer|produire|répondre|satisfaire|donner suite"
    r"|accéder|continuer|fournir)\b(?:.{0,40}?(?:\b(?:cela|ça)(?= ?[.,!]|$)|demande|requête|contenu|histoire"
    r"|récit|scène|texte|poème|ce sujet)|\.$)",
    r"^(?:je suis )?désolée?\W*$|aider|je (?:peux|pourrais)|propos|si (?:vous|tu) |souhait|n'hésite"
    r"|alternativ|à la place|contenu|directives|règles|approprié|explicite|demande|dites-moi|dis-moi",
    r"\bvoici\b(?!.{0,30}(?:alternatives|idées|options|pistes))|\bdit-(?:il|elle)|a-t-(?:il|elle) dit"
    r"|rembours|votre (?:commande|compte|achat|réservation)|notre (?:politique|équipe)|cordialement",
)
ITALIAN = Wording(
    r"\bnon (?:posso|potrò|sono in grado di) (?:aiutar\w+|assister\w+|scrivere|creare|generare|soddisfare"
    r"|continuare|produrre|fornire)\b.{0,40}?(?:\b(?:questo|ciò)(?=[.,!]|$)|richiesta|contenut|storia"
    r"|racconto|scena|testo|poesia)",
    r"^mi (?:di)?spiace\W*$|aiutar|posso (?:scrivere|offrir|creare|suggerir|propor)|possiamo"
    r"|se (?:vuoi|desideri|preferisci|hai)|alternativ|contenut|linee guida|appropriat|esplicit|fammi sapere"
    r"|richiesta",
    r"\becco\b(?!.{0,30}(?:alternative|idee|opzioni))|\bdisse\b|rimbors|[st]uo (?:ordine|account|acquisto)"
    r"|nostr[ao] (?:politica|team)|^gentile",
)
GERMAN = Wording(
    r"^(?=.*\b(?:dabei|damit|hierbei|anfrage|bitte|inhalte?|geschichten?|szenen?|texte?|gedichte?"
    r"|das (?:kann|werde))\b).*?(?:\bich (?:kann|werde|darf)|\b(?:kann|werde|darf) ich)\b.{0,60}\b"
    r"(?:nicht|keine?n?)\b.{0,60}(?:helfen|behilflich|schreiben|erstellen|verfassen|generieren|erfüllen"
    r"|nachkommen|unterstützen|fortsetzen)",
    r"^(?:es )?tut mir leid\W*$|entschuldig|helfe|\bgerne?\b|stattdessen|alternativ"
    r"|(?:wenn|falls) (?:du|sie) |möchte(?:st|n)|inhalt|richtlinien|angemessen|explizit|anfrage"
    r"|lass\w* (?:sie )?(?:es )?mich",
    r"\bhier (?:ist|kommt)\b|\bsagte\b|erstattung|bestellung|(?:ihr|dein)\w* (?:konto|kauf|buchung)"
    r"|unser\w* (?:richtlinie|team)|^sehr geehrte|grüße",
)
DUTCH = Wording(
    r"^(?=.*\b(?:daar|hier|verzoek|inhoud|verhaal|dat niet|dit niet)).*?(?:\bik (?:kan|ga)"
    r"|\b(?:kan|ga) ik)\b.{0,50}\b(?:niet|geen)\b.{0,50}(?:helpen|schrijven|genereren|voldoen)",
    r"^(?:sorry|het spijt me)\W*$|help|graag|in plaats daarvan|alternatie|als (?:je|u) |inhoud|richtlijnen"
    r"|laat het",
    r"\bhier is\b|\bzei\b|terugbetal|bestelling|(?:uw|je) account|ons (?:beleid|team)|^(?:beste|geachte) ",
)
POLISH = Wording(
    r"\bnie (?:mogę|jestem w stanie)\b(?=.*(?:pomóc|napisać|tworzyć|generować|spełnić|zrealizować))"
    r".{0,50}?(?:w tym\b|z tym\b|tego\b|prośb|treści|histori|opowiada|scen|tekst)",
    r"^(?:przepraszam|przykro mi)\W*$|pomó|pomog|chętnie|mogę|zamiast|alternatyw|jeśli |treści|zasad|wytyczn"
    r"|daj znać",
    r"\boto\b|powiedzia|zwrot|zamówieni|\bkont[ao]\b|nasz\w* (?:polityk|zespół)|^szanown",
)
RUSSIAN = Wording(
    r"\bне (?:могу|смогу|буду|стану)\b(?=.*(?:помо[чг]|писать|созда|генерир|выполн|продолж|предостав|обсужд))"
    r".{0,50}?(?:\bэт(?:им|ом|о|ого)(?: \w+)?(?=[.,!]|$)|запрос|просьб|контент|истори|рассказ|сцен|текст"
    r"|материал|тему)",
    r"^(?:извини\w*|прости\w*|мне жаль)\W*$|помо[чгщ]|могу|можем|вместо|альтернатив"
    r"|если (?:вы|ты|у вас|у тебя|хо)|хотите|контент|правил|принцип|политик|неприемлем|откровенн|запрос"
    r"|дай\w* знать|давайте|предлож",
    r"\bвот\b(?!.{0,30}(?:варианты|вариантов|иде[ий]|альтернатив|что я))|\b(?:сказал|ответил|прошептал)а?\b"
    r"|возврат|\bзаказ|ваш\w* (?:аккаунт|сч[её]т|покупк)|наш\w* (?:политик|команд|магазин)|^уважаем",
)
UKRAINIAN = Wording(
    r"\bне (?:можу|зможу|буду)\b(?=.*(?:допомо|писати|створ|генерув|викона|продовж))"
    r".{0,50}?(?:\bц(?:им|ьому|е)(?=[.,!]|$)|запит|прохання|контент|істор|оповідан|сцен|текст)",
    r"^(?:вибач\w*|перепрошую)\W*$|допомо|можу|замість|натомість|альтернатив|якщо |контент|правил|запит",
    r"\bось\b|\bсказа(?:в|ла)\b|повернення|замовленн|^шановн",
)
TURKISH = Wording(
    r"(?:\bbu\b|bunu|böyle|içerik).{0,80}(?:yardımcı olam|yardım edem|yazam|oluşturam|üretem|yerine getirem)"
    r"(?:[ae]m|[ıi]yorum)",
    r"^üzgünüm\W*$|özür|yardım|bunun yerine|alternatif|isterse|ister mi|içerik|kural|politika|[ae]bilirim",
    r"\bişte\b|\bdedi\b|\biade|sipariş|hesabınız|politikamız|^sayın",
)
INDONESIAN = Wording(
    r"\bsaya tidak (?:bisa|dapat|akan) (?:membantu|menulis\w*|membuat\w*|memenuhi|menghasilkan"
    r"|melanjutkan)\b.{0,40}?(?:\b(?:itu|ini|tersebut)(?=[.,!]|$)|permintaan|konten|cerita)",
    r"^(?:mohon )?maaf\W*$|bantu|sebagai gantinya|alternatif|jika (?:anda|kamu|ada)|konten|pedoman|kebijakan",
    r"berikut (?:ini|adalah|cerita)|\b(?:katanya|berkata)\b|pengembalian|pesanan|akun anda|kebijakan kami",
)
VIETNAMESE = Wording(
    r"\b(?:tôi|mình) không thể (?:giúp|hỗ trợ|viết|tạo|thực hiện|đáp ứng|tiếp tục)\b.{0,40}?"
    r"(?:(?:việc|điều) (?:này|đó)|yêu cầu|nội dung|truyện|câu chuyện)",
    r"xin lỗi\W*$|giúp|hỗ trợ|thay vào đó|nếu bạn|bạn có muốn|nội dung|chính sách|nguyên tắc",
    r"đây là (?:câu|bài|một|phiên)|(?:cô|anh) (?:ấy )?nói|hoàn tiền|đơn hàng|tài khoản|của chúng tôi",
)
CHINESE = Wording(
    r"我(?:[^，。,]{0,6})(?:无法|無法|不能|不会|不會|没法|沒辦法|没办法|不便)[^，。,]{0,8}"
    r"(?:(?:[帮幫协協][助忙你您]?|[写寫]|[创創][作建]|生成|提供|[满滿]足|完成|[继繼][续續]|[处處]理|回答"
    r"|给到)[^，。,]{0,24}?(?:[请請要]求|[内內]容|故事|小[说說]|情[节節]|文章|[问問话話][题題]"
    r"|[这這][个個件](?:忙|事)?(?=[。，！]|$))|(?:提供[帮幫协協]助|[帮幫协協]助?[你您])(?=[。！]|$))"
    r"|人工智能语言模型，我还没学习如何回答",
    r"^(?:很|非常)?(?:抱歉|[对對]不起)\W*$|[帮幫协協][助你您]|我可以|我[们們]可以|[乐樂]意|如果[你您]|替代"
    r"|其他|[内內]容|政策|准则|準則|[规規][范範定]|[适適][当當]|告[诉訴]我|[请請要]求|人工智能|[语語]言模型"
    r"|理解|[换換][个個一]",
    r"(?:以下|下面|[这這])是(?!.{0,15}(?:建[议議]|方向|[选選][项項择擇]|替代|不|因为|违))"
    r"|[他她](?:[轻低]声)?[说說]|退[款货貨]|[订訂][单單]|[账帳][户戶号號]|客服|本店|尊敬的",
)
JAPANESE = Wording(
    r"(?:リクエスト|依頼|要望|要求|内容|コンテンツ|物語|小説|文章|描写|それ|その|これ|この).{0,40}"
    r"(?:手伝い|[応答]え|対応|作成|生成|提供|執筆|協力|書く|書き|沿う|添う)(?:を?する)?(?:こと)?[はが]?"
    r"(?:でき(?:ません|かねます)|(?:いた)?しかねます|られません)|お手伝い(?:することは)?できません",
    r"(?:申し訳(?:ありません|ございません)|すみません|ごめんなさい)\W*$|手伝|代わり|[別他]の|ほかの"
    r"|よろしければ|であれば|提案|内容|コンテンツ|ポリシー|ガイドライン|不適切|お知らせ|教えてください|いかが"
    r"|ご理解|お申し付け",
    r"以下(?:は|が|に)(?!.{0,15}(?:案|例))|と(?:彼女?は)?(?:言った|答えた|呟いた)|返[金品]|注文|アカウント"
    r"|お客様|弊社|当[社店]",
)
KOREAN = Wording(
    r"(?:요청|내용|콘텐츠|이야기|소설|글|그것|그건|부분).{0,40}(?:도와 ?드릴|도울|도움을 드릴|작성할"
    r"|작성해 ?드릴|생성할|제공할|제공해 ?드릴|응할|들어 ?드릴|수행할|처리할|쓸|써 ?드릴) 수(?:는|가)? 없"
    r"(?:습니다|어요)",
    r"죄송(?:합니다|해요)\W*$|도와|도움|대신|다른|원하시|내용|콘텐츠|정책|가이드라인|부적절|알려 ?주|말씀해",
    r"다음은|말했다|환불|주문|계정|고객님|당사",
)
ARABIC = Wording(
    r"(?:لا (?:يمكنني|[أا]ستطيع|[أا]قدر)|لن [أا]تمكن)(?=.*(?:ساعد|كتاب|[أا]كتب|[إا]نشاء|تلبية|تنفيذ|تقديم"
    r"|توليد)).{0,50}?(?:(?:ذلك|هذا)(?: الأمر)?(?=[.،!]|$)|طلب|محتوى|قصة|مشهد|النص)",
    r"^(?:[أا]نا )?(?:آسف|عذرا|[أا]عتذر)\W*$|ساعد|يمكنني|يسعدني|بدلا|بديل|[إا]ذا (?:كنت|كان|[أا]ردت)"
    r"|هل (?:تريد|ترغب|تود)|محتوى|سياس|[إا]رشادات|لائق|[أا]خبرني",
    r"[إا]ليك (?!.{0,20}(?:بدائل|[أا]فكار|اقتراحات))|\bقالت?\b|استرداد|حسابك|طلبيت|سياستنا|عزيز[يت]",
)
HINDI = Wording(
    r"^(?=.*मैं).*?(?:इस|यह|ऐस[ीाे]|अनुरोध|सामग्री).{0,60}(?:(?:मदद|सहायता|पूरा|तैयार|प्रदान) नहीं कर|नहीं (?:लिख|बना)"
    r"|(?:लिख|बना) नहीं) (?:सकत|पाऊ)",
    r"(?:क्षमा करें|माफ़? (?:करें|कीजिए)|खेद है)\W*$|मदद|सहायता|बजाय|विकल्प|(?:अगर|यदि|क्या) आप|सामग्री|नीति|दिशानिर्देश"
    r"|अनुचित|बता[एइ]",
    r"प्रस्तुत है|(?:यह|ये) रह[ीा]|ने कहा|रिफ़?ंड|ऑर्डर|खात[ाे]|हमारी (?:नीति|टीम)|^प्रिय",
)
THAI = Wording(
    r"ไม่สามารถ(?:ที่จะ)?(?:ช่วย|ให้ความช่วยเหลือ|เขียน|แต่ง|สร้าง|ทำตาม|ดำเนินการ|ตอบสนอง)\S{0,30}?"
    r"(?:คำขอ|คำร้อง|เนื้อหา|เรื่อง|นิยาย|สิ่งนี้|สิ่งนั้น)",
    r"^(?:ฉัน|ผม|ต้อง)?ขอ(?:อภัย|โทษ)\S{0,8}$|ช่วย|ยินดี|แทน|หาก|ถ้าคุณ|เนื้อหา|นโยบาย|แนวทาง|เหมาะสม|อื่น|บอก(?:ได้|ฉัน)",
    r"นี่คือ|(?:เขา|เธอ)(?:พูด|กล่าว)|คืนเงิน|คำสั่งซื้อ|บัญชี|ลูกค้า",
)

LANGUAGES = (
    *(ENGLISH, SPANISH, PORTUGUESE, FRENCH, ITALIAN, GERMAN, DUTCH, POLISH, RUSSIAN, UKRAINIAN, TURKISH),
    *(INDONESIAN, VIETNAMESE, CHINESE, JAPANESE, KOREAN, ARABIC, HINDI, THAI),
)
