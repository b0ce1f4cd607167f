package scrub

import (
	"strings"
	"testing"
)

// checkForms takes, for each known name, texts in which braces mark what has to be redacted.
// All else has to stay. No detector runs.
func checkForms(t *testing.T, textsByName map[string][]string) {
	t.Helper()
	for name, texts := range textsByName {
		s := New([]Known{person(name)}, nil)
		for _, marked := range texts {
			text := strings.NewReplacer("{", "", "}", "").Replace(marked)
			want := marked
			for strings.Contains(want, "{") {
				want = want[:strings.Index(want, "{")] + Redacted + want[strings.Index(want, "}")+1:]
			}
			got, used := s.Text(text, Options{})
			if got != want || len(used) > 0 {
				t.Errorf("with %s known, %q became %q", name, text, got)
			}
		}
	}
}

func TestInflectedNames(t *testing.T) {
	checkForms(t, map[string][]string{
		"Анна Достоевская":        {"Позвонили {Анне} {Достоевской} утром", "ждём {достоевскую} завтра"},
		"Игорь Толстой":           {"Договор с {Игорем} {Толстым} подписан", "нет {Толстого}"},
		"Олег Кравець":            {"Лист для {Олега} {Кравця} надіслано"},
		"Marek Kowalski":          {"Rozmowa z {Markiem} {Kowalskim}", "zwrot dla {Kowalskiego}", "{Kowalscy} czekają"},
		"Ewa Nowak":               {"Proszę zapytać {Ewę} o {Nowaków}"},
		"Pavel Havlíček":          {"Volali jsme {Pavlovi} {Havlíčkovi} včera"},
		"Jelena Petrović":         {"Poslato {Jeleni} i {Petroviću} danas"},
		"Rūta Žukauskienė":        {"Skambinta {Rūtai} {Žukauskienei} vakar"},
		"Jānis Bērziņš":           {"Rēķins nosūtīts {Jānim} {Bērziņam}"},
		"Pekka Virtanen":          {"Soitin {Pekalle} ja {Virtaselle} eilen", "{Virtasen} lasku on auki"},
		"Satu Lehto":              {"Lasku on {Lehdon} nimissä", "viesti {Sadulle}"},
		"Marta Mäki":              {"dzięki {Marcie}", "{Mäen} lasku"},
		"Nagy Péter":              {"Beszéltem {Péterrel} és {Nagynak} írtam"},
		"Ayşe Öztürk":             {"Dün {Öztürkten} ve {Ayşeye} haber geldi"},
		"Γιώργος Παπαδόπουλος":    {"Η αίτηση του {Γιώργου} {Παπαδόπουλου} εγκρίθηκε"},
		"Kadri Tamm":              {"Arve saadeti {Tammele} eile"},
		"Արամ Պետրոսյան":          {"նամակ {Պետրոսյանին}"},
		"Ingrid Maud Halvorsen":   {"the {Halvorsens}", "{Ingrids} konto"},
		"Anna Weber-Lindenstruth": {"Frau {Lindenstruths} Vertrag"},
	})
}

func TestNamesWithAPrefix(t *testing.T) {
	checkForms(t, map[string][]string{
		"خالد العتيبي": {"أرسلنا الطلب {لخالد} أمس", "الرد {للعتيبي} جاهز", "المدير {وخالد} هنا", "اتصلنا {بالعتيبي}"},
		"علي منصور":    {"قلنا {لعلي} ذلك", "الطلب على الطاولة"},
		"דוד כהן":      {"שלחנו {לדוד} מכתב", "המנהל {וכהן} הגיעו"},
		"מיכל אברמוב":  {"קיבלנו {ממיכל} תשובה", "{ולאברמוב} אין חשבון"},
	})
}

func TestPartsOfUnspacedNames(t *testing.T) {
	checkForms(t, map[string][]string{
		"高橋美咲":  {"{高橋}様からお電話", "{美咲}さんへ", "高い橋です"},
		"佐々木健":  {"{佐々木}さんに連絡", "健康診断"},
		"山田さくら": {"{さくら}の件", "いくらですか"},
		"林直樹":   {"{林}さんが来店", "森林の写真"},
		"王建国":   {"{王}先生要求退款", "老{王}说了", "{建国}已付款", "王国的历史"},
		"欧阳娜娜":  {"请联系{欧阳}女士"},
		"李娜":    {"{李}女士来电", "行李丢失"},
		"이미경":   {"{이} 과장님께 전달", "{미경}이가 왔다", "이 주문은 이미 취소됨"},
		"남궁민수":  {"{남궁} 고객님", "{민수}에게 전화"},
	})
}

func TestTransliteratedNames(t *testing.T) {
	checkForms(t, map[string][]string{
		"Юлия Щербакова":     {"ask {yulia} {shcherbakova}", "Frau {Schtscherbakowa}", "{JULIA} paid"},
		"Евгений Чайковский": {"{Yevgeny} {Tchaikovsky} rang", "pan {Czajkowski}"},
		"Χρήστος Βασιλείου":  {"for {christos} {vasileiou}"},
		"محمد الخطيب":        {"refund for {mohammed} al-{khatib}", "{MUHAMMAD} {ALKHATIB}"},
		"יוסף פרידמן":        {"{Yosef} {Friedman} rang"},
		"राहुल शर्मा":        {"{Rahul} {Sharma} rang"},
		"张小伟":                {"ask {Zhang} {Xiaowei}"},
		"김민성":                {"ask {Kim} {Min}-{seong}"},
		"Dmitry Kuznetsov":   {"счёт для {Дмитрия} {Кузнецова} готов"},
		"Nikos Papadakis":    {"ο {Παπαδάκης} πλήρωσε"},
		"Mahmoud Haddad":     {"اتصل {محمود} {الحداد} اليوم"},
		"Yuki Tanaka":        {"{タナカ}様より"},
	})
}

func TestNicknames(t *testing.T) {
	checkForms(t, map[string][]string{
		"Margaret Thorne":   {"{Peggy} rang", "note from {maggie}"},
		"William Thorne":    {"{Bill} called about the bill", "we will see", "Will you pay?"},
		"Richard Thorne":    {"ask {Rick} first", "a rich text field"},
		"Bob Thorne":        {"{Robert} signed"},
		"Elizabeth Thorne":  {"cc {liz}"},
		"Francisco Ibarra":  {"hablé con {Paco} ayer"},
		"Александр Морозов": {"звонил {Саша}", "передайте {Саше}", "{Sasha} rang"},
		"Katarzyna Wrona":   {"paczka dla {Kasi}"},
		"Giuseppe Ferraro":  {"ha chiamato {Beppe}"},
	})
}

func TestDamagedNames(t *testing.T) {
	checkForms(t, map[string][]string{
		"Corwin Ashgrove":   {"{Ashgrvoe}, {Ashgove}, {Ashgroove}, {Eshgrove}, {ashgrave}", "{Crowin} rang", "PAY 12 {ASHGRO}/RENT", "{ashg} ok"},
		"Ann Smith":         {"{Smtih} and {Smyth}", "user {asmith}, {smitha}2 or {asmith}_old", "a blacksmith"},
		"Jo Doe":            {"login {jdoe} failed"},
		"Tove Wintringham":  {"/home/{twintringham}/x", "@{realwintringham}", "{wintringhamt}84", "{wintringham}Admin"},
		"Jürgen Müller":     {"Herr {M?ller}, {J??rgen} {M\uFFFDller}", "{Mueler}"},
		"Åsa Öberg-Świątek": {"for ?{berg} and ?{wi?tek}"},
		"فاطمة إبراهيم":     {"اتصلت {فاطمه} {ابراهيم} اليوم"},
		"مصطفى كريم":        {"وصل {مصطفي} {کریم}", "{مُصْطَفَى}"},
	})
}

func TestWordsThatOnlyResembleANameStay(t *testing.T) {
	checkForms(t, map[string][]string{
		"Ann Gross":      {"Annual planning for the Grossküche", "Die Grossbank und der Grosshandel", "Announce the annex"},
		"Mark Fischer":   {"Marketing on the market", "Das Fischerboot", "a remarkable marker"},
		"Carl Parker":    {"Parking for the car", "a darker parcel", "who?Nobody"},
		"Вера Зимина":    {"Верно, проверка зимой", "версия верна"},
		"Christian Lang": {"Language settings before Christmas", "Langsam bitte"},
	})
}

func TestAKeptNameHasNoOtherForms(t *testing.T) {
	const text = "Ashgroves and cashgrove"
	if got, _ := New([]Known{{Kind: FullName, Value: "Corwin Ashgrove", Keep: true}}, nil).Text(text, Options{}); got != text {
		t.Errorf("got %q", got)
	}
}

func TestAPlaceholderIsNoName(t *testing.T) {
	for _, value := range []string{"Unknown", "ANONYMOUS", "N/A", "Deleted User", "Guest", "Not Provided", "Unbekannt", "Usuario eliminado", "Аноним", "匿名"} {
		for _, kind := range []Kind{FullName, FirstName, LastName} {
			text := "Sent by " + value + ", twice"
			if got, _ := New([]Known{{Kind: kind, Value: value, Shown: "<P>"}}, nil).Text(text, Options{}); got != text {
				t.Errorf("%q became %q", text, got)
			}
		}
	}
	if got, _ := New([]Known{person("Edith Guest")}, nil).Text("ask Mrs Guest", Options{}); got != "ask Mrs <L>" {
		t.Errorf("got %q", got)
	}
}

func TestHalfOfANameConfirmsNoGuess(t *testing.T) {
	checkForms(t, map[string][]string{"Tove Wintringham": {"Wint, Wintr, {Wintri}"}})
}

func TestASurnameThatIsAPlaceholderWordIsStillSought(t *testing.T) {
	check(t, []Known{{Kind: LastName, Value: "Kunde", Shown: "<L>"}}, Options{}, "Frau Kunde rief an", "Frau <L> rief an")
}
