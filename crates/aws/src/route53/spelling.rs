//! How Route 53 writes ids, names and texts.

/// The most bytes in one quoted piece of a TXT value.
const PIECE: usize = 255;

pub fn zone_id(id: &str) -> String {
    id.trim_start_matches("/hostedzone/").to_owned()
}

pub fn name(name: &str) -> String {
    name.trim_end_matches('.').replace(r"\052", "*").to_ascii_lowercase()
}

pub fn quoted(text: &str) -> String {
    let escape = |byte: &u8| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(*byte)),
        b' '..=b'~' => char::from(*byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let pieces: Vec<String> = text.as_bytes().chunks(PIECE).map(|piece| piece.iter().map(escape).collect()).collect();
    format!("\"{}\"", pieces.join("\" \""))
}

/// The pieces of a TXT value, joined as its readers join them.
pub fn unquoted(value: &str) -> String {
    let (mut text, mut rest, mut inside) = (Vec::new(), value.as_bytes(), false);
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                (Some((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0')), 4)
            }
            [b'\\', escaped, ..] => (Some(escaped), 2),
            [b'"', ..] => {
                inside = !inside;
                (None, 1)
            }
            _ => (rest.first().copied().filter(|_| inside), 1),
        };
        text.extend(byte);
        rest = &rest[length..];
    }
    String::from_utf8_lossy(&text).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_escaped_and_cut_into_pieces() {
        assert_eq!(quoted("a \"b\" \\ ä"), r#""a \"b\" \\ \303\244""#);
        assert_eq!(quoted(&"x".repeat(256)), format!("\"{}\" \"x\"", "x".repeat(255)));
    }

    #[test]
    fn a_text_comes_back_as_it_was_written() {
        for text in ["", "v=spf1 -all", "\" \"", r"\101", "line\nbreak", &"ä".repeat(300)] {
            assert_eq!(unquoted(&quoted(text)), text);
        }
    }
}
