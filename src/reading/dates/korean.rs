//! Korean date phrases.

use chrono::{Datelike, NaiveDate};

use super::Form::{Doubtful, Explicit, Relative};
use super::calendar::{self, Meaning, Unit, Which};
use super::{COUNT, Found, Rule, holidays};

/// The syllables that can follow a date within its word: the starts of particles, endings and times of day. Any other
/// makes it another word, as 주문 (an order) is not 주 (a week).
pub const SUFFIXES: &str = "에의은는이가을를로으부까도만과와중동간치분내안말초요입인예엔쯤자랑하밖보처것거꺼건걸였라나야날아오저밤새경께기여면든임죠전다첫마둘셋넷생";

/// A weekday that follows a date: "3월 12일(목)".
pub const WEEKDAY_AFTER: &str = r"(?:\.? \((?<short>[월화수목금토일])(?:요일)?\)| (?<weekday>[월화수목금토일])요일)?";

/// Which week or weekday of a month.
pub const NTH: &str = r"(?:(?<nth>첫|둘|셋|넷|다섯|두|세|네|[1-5]) (?:번째|째)?|마지막)";
pub const WEEKDAY: &str = r"(?<weekday>[월화수목금토일])요일";
const WHICH: &str = r"(?<which>지지난|저저번|지난|저번|직전|이번|요번|다다음|다음|담|오는|돌아오는|다가오는)";
const MONTH: &str = r"(?<which>(?:지지난|저저번|지난|저번|이번|요번|다다음|다음|담|이) 달|전월|당월|금월|익월|내달)";
const YEAR: &str =
    r"(?:(?<year>\d{4}|\d\d)년도?|(?<whichyear>재작년|작년|지난 해|전년도|올해|금년|이번 해|내년|내후년)도?)";
pub const DAYS: &str = "하루|이틀|사흘|나흘|닷새|엿새|이레|여드레|아흐레|열흘|보름";

const SINO: &str = "[이삼사오육칠팔구]?십[일이삼사오육칠팔구]?|[일이삼사오육칠팔구]";

/// How many weeks, months or years from this one a word points.
fn offset(word: &str) -> i32 {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| word.starts_with(prefix));
    match () {
        () if starts(&["지지난", "저저번", "재작"]) => -2,
        () if starts(&["지난", "저번", "직전", "전", "작"]) => -1,
        () if starts(&["다다음", "내후"]) => 2,
        () if starts(&["다음", "담", "익", "내", "차", "오는", "돌아", "다가"]) => 1,
        () => 0,
    }
}

pub fn weekday_after(found: &Found) -> Option<i32> {
    let name = found.text("weekday").chars().chain(found.text("short").chars()).next()?;
    "월화수목금토일".chars().position(|day| day == name).map(|index| index as i32)
}

fn year(found: &Found, today: NaiveDate) -> Option<i32> {
    // Two digits name a year to come only if it is near: 85년생.
    let in_full = |year| if 2000 + year > today.year() + 20 { 1900 + year } else { 2000 + year };
    let written = found.number("year").map(|year| if year < 100 { in_full(year) } else { year });
    written.or_else(|| found.has("whichyear").then(|| today.year() + offset(found.text("whichyear"))))
}

pub fn unit(found: &Found) -> Unit {
    match found.text("unit") {
        "주" | "주일" => Unit::Week,
        "달" | "개월" => Unit::Month,
        "분기" => Unit::Quarter,
        "년" => Unit::Year,
        _ => Unit::Day,
    }
}

pub fn count(found: &Found) -> Option<i32> {
    found.number("days").or_else(|| found.number("count"))
}

fn named_day(found: &Found, today: NaiveDate) -> Option<Meaning> {
    let days: &[i32] = match found.text("word") {
        "그끄저께" | "그끄제" => &[-3],
        "그저께" | "그제" => &[-2],
        "엊그제" | "엊그저께" => &[-2, -3],
        "어제" | "어저께" | "어젯밤" | "작일" => &[-1],
        "오늘" | "금일" => &[0],
        "내일" | "명일" => &[1],
        "글피" => &[3],
        _ => &[2],
    };
    Meaning::days(days.iter().map(|days| Unit::Day.shift(today, *days)))
}

fn counted_from(found: &Found, today: NaiveDate) -> Option<Meaning> {
    let anchor = Unit::Day.shift(today, i32::from(found.text("anchor") == "내일"))?;
    Meaning::days([unit(found).shift(anchor, if found.has("back") { -count(found)? } else { count(found)? })])
}

/// So many days, weeks, months or years.
pub fn length() -> String {
    format!(r"(?:(?<days>{DAYS})|(?<count>{COUNT}|{SINO}) (?<unit>일|주일|주|개월|달|분기|년))")
}

/// -1 for the last.
pub fn nth(found: &Found) -> Option<i32> {
    match found.text("nth") {
        "" => Some(-1),
        "첫" => Some(1),
        // 2주 is two weeks, unless a weekday or 차 follows.
        _ if !found.0[0].contains(['째', '차']) && !found.has("weekday") => None,
        _ => found.number("nth"),
    }
}

fn business_days(found: &Found, today: NaiveDate) -> Option<Meaning> {
    let count = count(found).unwrap_or(1);
    Meaning::days([calendar::business_days(today, if found.has("back") { -count } else { count }, holidays::is_closed)])
}

pub fn rules() -> Vec<Rule> {
    let length = length();
    let rule = |form, pattern: String, resolve| Rule::new(form, &pattern, resolve);
    vec![
        rule(
            Relative,
            r"(?<word>그끄저께|그끄제|엊그저께|엊그제|그저께|그제|어저께|어젯밤|어제|작일|오늘|금일|(?:내일|낼) 모레|내일|명일|모레|글피)".into(),
            named_day,
        ),
        rule(Relative, format!(r"(?:(?<anchor>오늘|내일|지금)(?:로?부터|에서) )?{length} (?:뒤|후|(?<back>전))"), counted_from),
        rule(Relative, format!(r"(?:{WHICH} 주말?|(?<near>금주|차주))의? {WEEKDAY}"), |found, today| {
            let offset = offset(found.text("which")) + offset(found.text("near"));
            calendar::weekday_in_week(today, offset, weekday_after(found)?)
        }),
        rule(Relative, format!(r"(?:{WHICH} )?{WEEKDAY}"), |found, today| {
            let which = match found.text("which") {
                "" => Which::Bare,
                "다음" | "담" => Which::Next,
                "이번" | "요번" => Which::This,
                word if offset(word).abs() == 2 => {
                    return calendar::weekday_in_week(today, offset(word), weekday_after(found)?);
                }
                word if offset(word) < 0 => Which::Last,
                _ => Which::Coming,
            };
            calendar::weekday(today, which, weekday_after(found)?)
        }),
        rule(Explicit, format!(r"(?:{YEAR} )?(?<month>\d\d?)월 (?<day>\d\d?)일{WEEKDAY_AFTER}"), |found, today| {
            let day = calendar::month_day(today, year(found, today), found.number("month")?, found.number("day")?)?;
            Some(day.on_weekday(weekday_after(found)))
        }),
        rule(Explicit, format!(r"(?:{YEAR} )?(?<month>\d\d?|십[일이]|[일이삼사오유칠팔구시])월 (?<day>{SINO}) 일"), |found, today| {
            let month = [("유", 6), ("시", 10)].iter().find(|(word, _)| *word == found.text("month")).map(|(_, month)| *month);
            calendar::month_day(today, year(found, today), month.or(found.number("month"))?, found.number("day")?)
        }),
        rule(Relative, format!(r"{NTH} (?<week>주차?)? {WEEKDAY}"), |found, today| {
            let (nth, weekday) = (nth(found).filter(|_| found.0[0].contains(['째', '막', '첫']))?, weekday_after(found)?);
            let months = [0, 1, -1].into_iter().filter_map(|offset| Unit::Month.period(today, offset));
            Meaning::days(months.flat_map(|month| calendar::nth_weekday(month, nth, weekday, found.has("week"))))
        }),
        rule(Relative, format!(r"{length} (?:뒤|후|(?<back>전))의? {WEEKDAY}"), |found, today| {
            let weeks = count(found).filter(|_| unit(found) == Unit::Week)?;
            calendar::weekday_in_week(today, if found.has("back") { -weeks } else { weeks }, weekday_after(found)?)
        }),
        rule(Relative, r"(?:다음|익|(?<back>직전|전)) 영업일".into(), business_days),
        rule(Relative, format!(r"(?<count>{COUNT}) 영업일 (?:뒤|후|(?<back>전))"), business_days),
        rule(Relative, format!(r"영업일 (?:기준)?(?:으?로)? (?:(?<days>{DAYS})|(?<count>{COUNT}) 일) (?:뒤|후|(?<back>전))"), business_days),
        // 추석 선물 is a present, and names no day.
        rule(Doubtful, format!(r"(?:{YEAR} |이번 )?(?<name>{})(?<whole> 연휴)?", holidays::NAMES), |found, today| {
            let is_word = found.text("name") != "설" || found.has("whole");
            calendar::holiday(today, year(found, today), found.text("name"), found.has("whole")).filter(|_| is_word)
        }),
        rule(Relative, format!(r"{MONTH} (?<day>\d\d?|{SINO}) 일{WEEKDAY_AFTER}"), |found, today| {
            let day = calendar::day_of_month(today, Some(offset(found.text("which"))), found.number("day")?)?;
            Some(day.on_weekday(weekday_after(found)))
        }),
        rule(Doubtful, r"(?<it>(?<day>\d\d?)일)(?:에|까지|부터|자| 날| 전날| 다음 (?:날|영업일)| \(?[월화수목금토일](?:요일|\)))".into(), |found, today| {
            calendar::day_of_month(today, None, found.number("day")?)
        }),
        rule(Relative, format!(r"{MONTH} (?:(?<end>말일?|마지막 날)|첫날)"), |found, today| {
            calendar::edge(today, Unit::Month, offset(found.text("which")), found.has("end"))
        }),
        rule(Relative, r"(?<unit>월|연)말|말일".into(), |found, today| {
            calendar::edge(today, if found.text("unit") == "연" { Unit::Year } else { Unit::Month }, 0, true)
        }),
        rule(Relative, format!(r"{WHICH} (?:주 )?주말"), |found, today| {
            calendar::weekend(today, offset(found.text("which")))
        }),
        rule(Relative, format!(r"{WHICH} (?<unit>주|분기)"), |found, today| {
            calendar::calendar_period(today, unit(found), offset(found.text("which")))
        }),
        rule(Relative, r"(?<which>전|당|금)분기".into(), |found, today| {
            calendar::calendar_period(today, Unit::Quarter, offset(found.text("which")))
        }),
        rule(Relative, MONTH.into(), |found, today| {
            calendar::calendar_period(today, Unit::Month, offset(found.text("which")))
        }),
        rule(Relative, r"(?<which>재작년|작년|지난 해|전년도|올 한 해|올해|금년|이번 해|내년|내후년)".into(), |found, today| {
            calendar::calendar_period(today, Unit::Year, offset(found.text("which")))
        }),
        rule(Relative, format!(r"(?:(?<back>최근|지난|과거|직전|요)|앞으로|향후) {length}"), |found, today| {
            let (unit, count) = (unit(found), count(found)?);
            // 지난 4분기 is the fourth quarter, not four quarters.
            if unit == Unit::Quarter && found.text("back") == "지난" {
                return calendar::part_of_year(today, None, unit, count);
            }
            let mut meaning = calendar::rolling(today, unit, if found.has("back") { -count } else { count })?;
            // 지난 3일 is also "on the 3rd".
            if found.text("back") == "지난" && found.text("unit") == "일" {
                meaning.readings.extend(calendar::day_of_month(today, None, count).into_iter().flat_map(|day| day.readings));
            }
            Some(meaning)
        }),
        rule(Explicit, format!(r"(?:{YEAR} )?(?<month>\d\d?)월(?: 한 달|달)?"), |found, today| {
            calendar::part_of_year(today, year(found, today), Unit::Month, found.number("month")?)
        }),
        rule(Explicit, format!(r"(?:{YEAR} )?(?<number>[1-4])(?:/4|사)? 분기"), |found, today| {
            calendar::part_of_year(today, year(found, today), Unit::Quarter, found.number("number")?)
        }),
        rule(Explicit, format!(r"(?:{YEAR} )?(?:상|(?<second>하))반기"), |found, today| {
            calendar::part_of_year(today, year(found, today), Unit::Half, 1 + i32::from(found.has("second")))
        }),
        rule(Explicit, r"(?<year>20\d\d)년도?".into(), |found, today| {
            calendar::part_of_year(today, found.number("year"), Unit::Year, 1)
        }),
    ]
}
