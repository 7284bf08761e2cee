//! Parsers and formatters for setting values.

use std::ops::RangeInclusive;

pub trait Syntax {
    type Value;
    fn parse(&self, text: &str) -> Option<Self::Value>;
    fn format(&self, value: &Self::Value) -> String;
    /// Describes the valid values, as the continuation of "must be".
    fn describe_values(&self) -> String;
}

pub struct Flag;

impl Syntax for Flag {
    type Value = bool;

    fn parse(&self, text: &str) -> Option<bool> {
        match text.to_ascii_lowercase().as_str() {
            "1" | "on" | "yes" | "true" => Some(true),
            "0" | "off" | "no" | "false" => Some(false),
            _ => None,
        }
    }

    fn format(&self, value: &bool) -> String {
        u8::from(*value).to_string()
    }

    fn describe_values(&self) -> String {
        "0 or 1".into()
    }
}

pub struct Number(pub RangeInclusive<u32>);

impl Syntax for Number {
    type Value = u32;

    fn parse(&self, text: &str) -> Option<u32> {
        text.parse().ok().filter(|number| self.0.contains(number))
    }

    fn format(&self, value: &u32) -> String {
        value.to_string()
    }

    fn describe_values(&self) -> String {
        format!("a number from {} to {}", self.0.start(), self.0.end())
    }
}

pub struct Hexadecimal;

impl Syntax for Hexadecimal {
    type Value = u16;

    fn parse(&self, text: &str) -> Option<u16> {
        u16::from_str_radix(text.strip_prefix("0x")?, 16).ok()
    }

    fn format(&self, value: &u16) -> String {
        format!("{value:#06x}")
    }

    fn describe_values(&self) -> String {
        "a hexadecimal number from 0x0 to 0xffff".into()
    }
}

pub struct Bytes;

impl Bytes {
    const UNITS: [(&str, u32); 4] = [("G", 30), ("M", 20), ("K", 10), ("", 0)];
}

impl Syntax for Bytes {
    type Value = usize;

    fn parse(&self, text: &str) -> Option<usize> {
        let text = text.to_ascii_uppercase();
        let text = text.trim_end_matches('B');
        let (digits, shift) = Self::UNITS.iter().find_map(|&(unit, shift)| Some((text.strip_suffix(unit)?, shift)))?;
        digits.trim_end().parse::<usize>().ok()?.checked_mul(1 << shift)
    }

    fn format(&self, value: &usize) -> String {
        let (unit, shift) =
            Self::UNITS.into_iter().find(|&(_, shift)| value.trailing_zeros() >= shift).unwrap_or_default();
        format!("{}{unit}", value >> shift)
    }

    fn describe_values(&self) -> String {
        "a size such as 4096, 64K or 2G".into()
    }
}

/// One or more of the given names, separated by commas.
pub struct Names(pub &'static [&'static str]);

impl Syntax for Names {
    type Value = Vec<&'static str>;

    fn parse(&self, text: &str) -> Option<Self::Value> {
        text.split(',').map(|item| self.0.iter().copied().find(|name| name.eq_ignore_ascii_case(item.trim()))).collect()
    }

    fn format(&self, value: &Self::Value) -> String {
        value.join(",")
    }

    fn describe_values(&self) -> String {
        format!("a comma-separated list of {}", self.0.join(", "))
    }
}

/// One of the given names.
pub struct Choice<T: 'static>(pub &'static [(&'static str, T)]);

impl<T: Copy + PartialEq> Syntax for Choice<T> {
    type Value = T;

    fn parse(&self, text: &str) -> Option<T> {
        self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|&(_, value)| value)
    }

    fn format(&self, value: &T) -> String {
        self.0.iter().filter(|(_, candidate)| candidate == value).map(|&(name, _)| name).collect()
    }

    fn describe_values(&self) -> String {
        format!("one of {}", Vec::from_iter(self.0.iter().map(|&(name, _)| name)).join(", "))
    }
}

pub struct Ranges;

impl Syntax for Ranges {
    type Value = Vec<RangeInclusive<u32>>;

    fn parse(&self, text: &str) -> Option<Self::Value> {
        let parse_range = |item: &str| {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            Some(first.trim().parse().ok()?..=last.trim().parse().ok()?).filter(|range| !range.is_empty())
        };
        text.split(',').map(parse_range).collect()
    }

    fn format(&self, value: &Self::Value) -> String {
        let format_range = |range: &RangeInclusive<u32>| match range.clone().into_inner() {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        };
        Vec::from_iter(value.iter().map(format_range)).join(",")
    }

    fn describe_values(&self) -> String {
        "a list such as 0,4-7".into()
    }
}

pub struct Text;

impl Syntax for Text {
    type Value = String;

    fn parse(&self, text: &str) -> Option<String> {
        Some(text.into())
    }

    fn format(&self, value: &String) -> String {
        value.clone()
    }

    fn describe_values(&self) -> String {
        "text".into()
    }
}

/// Empty means unset.
pub struct Optional<S>(pub S);

impl<S: Syntax> Syntax for Optional<S> {
    type Value = Option<S::Value>;

    fn parse(&self, text: &str) -> Option<Self::Value> {
        if text.is_empty() { Some(None) } else { self.0.parse(text).map(Some) }
    }

    fn format(&self, value: &Self::Value) -> String {
        value.as_ref().map(|value| self.0.format(value)).unwrap_or_default()
    }

    fn describe_values(&self) -> String {
        self.0.describe_values()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn size_round_trips() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let size = random.usize(..1 << 20) << random.u32(..40);
            assert_eq!(Bytes.parse(&Bytes.format(&size)), Some(size));
        }
        assert_eq!(Bytes.parse("2 mb"), Some(2 << 20));
        assert_eq!(Bytes.parse("99999999999999G"), None);
        assert_eq!(Bytes.parse("-1"), None);
    }

    #[test]
    fn list_rejects_unknown_name() {
        let names = Names(&["shm", "tcp"]);
        assert_eq!(names.parse("TCP , shm"), Some(vec!["tcp", "shm"]));
        assert_eq!(names.parse("shm,udp"), None);
    }
}
