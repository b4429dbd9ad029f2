//! Markup in which everything but a literal template is escaped.

use std::fmt::Display;

#[derive(Default)]
pub struct Html(String);

/// Like `format!`, but it escapes each argument that is not itself [`Html`].
macro_rules! html {
    ($template:expr $(, $name:ident $(= $value:expr)?)* $(,)?) => {{
        // `concat!` stops the template from capturing variables, which would pass unescaped.
        let markup = format!(
            concat!($template),
            $($name = $crate::web::page::html::Markup::markup(html!(@value $name $($value)?))),*
        );
        $crate::web::page::html::Html::trusted(markup)
    }};
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
}
pub(super) use html;

impl Html {
    pub fn trusted(markup: impl Into<String>) -> Self {
        Self(markup.into())
    }

    pub fn text(text: impl Display) -> Self {
        Self(text.markup())
    }
}

pub trait Markup {
    fn markup(self) -> String;
}

impl Markup for Html {
    fn markup(self) -> String {
        self.0
    }
}

impl<T: Display> Markup for T {
    fn markup(self) -> String {
        let text = self.to_string();
        let mut markup = String::with_capacity(text.len());
        for character in text.chars() {
            match character {
                '&' => markup.push_str("&amp;"),
                '<' => markup.push_str("&lt;"),
                '>' => markup.push_str("&gt;"),
                '"' => markup.push_str("&quot;"),
                '\'' => markup.push_str("&#39;"),
                plain => markup.push(plain),
            }
        }
        markup
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_escaped_once_however_deep_it_is_nested() {
        let name = r#"<a href="x">'&"#;
        let nested = html!("<p>{inner}</p>", inner = html!("<b>{name}</b>", name));
        let expected = "<p><b>&lt;a href=&quot;x&quot;&gt;&#39;&amp;</b></p>";
        assert_eq!(nested.markup(), expected);
    }
}
