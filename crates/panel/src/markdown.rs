//! Users' Markdown as HTML that runs nothing and loads nothing.

use pulldown_cmark::{
    CodeBlockKind, CowStr, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, html,
};
use tallybook_domain::text::printable_block;

use crate::show::is_safe_link;

/// Renders `text`. HTML in it is shown as text, an image becomes a link, and a link whose target is
/// not safe keeps only its words.
pub(crate) fn to_html(text: &str) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    // For each link or image that is open, whether it was written as a link.
    let mut open_links = Vec::new();
    let events = Parser::new_ext(text, options).filter_map(|event| match event {
        Event::Start(
            Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
        ) => {
            let is_kept = (link_type == LinkType::Email || is_safe_link(&dest_url))
                && !open_links.contains(&true);
            open_links.push(is_kept);
            let (title, id) = ("".into(), "".into());
            is_kept.then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))
        }
        Event::End(TagEnd::Link | TagEnd::Image) => {
            open_links.pop()?.then_some(Event::End(TagEnd::Link))
        }
        other => Some(harmless(other)),
    });
    let mut rendered = String::new();
    html::push_html(&mut rendered, events);
    rendered
}

fn harmless(event: Event<'_>) -> Event<'_> {
    // Characters are spelt out after parsing, since an entity such as `&#x202e;` can stand for one.
    let spelt = |text: CowStr<'_>| CowStr::from(printable_block(&text).into_owned());
    match event {
        Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => Event::Text(spelt(text)),
        Event::Code(text) => Event::Code(spelt(text)),
        Event::SoftBreak => Event::HardBreak,
        Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
        }
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        // The text's headings rank below the page's own, so that none can pass for one of them.
        Event::Start(Tag::Heading { .. }) => Event::Start(Tag::Heading {
            level: HeadingLevel::H4,
            id: None,
            classes: Vec::new(),
            attrs: Vec::new(),
        }),
        Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HeadingLevel::H4)),
        // Alignment would be written as an inline style, which the pages' policy forbids.
        Event::Start(Tag::Table(_)) => Event::Start(Tag::Table(Vec::new())),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::to_html;

    #[test]
    fn html_stays_text() {
        assert_eq!(to_html("a <b>b</b>"), "<p>a &lt;b&gt;b&lt;/b&gt;</p>\n");
        assert_eq!(to_html("<script>x"), "<pre><code>&lt;script&gt;x</code></pre>\n");
    }

    #[test]
    fn only_web_and_mail_addresses_become_links() {
        for target in ["javascript:x", "JaVa&#115;cript:x", "data:text/html,x", "//a.test", "/new"]
        {
            assert_eq!(to_html(&format!("[a]({target}) ![b]({target})")), "<p>a b</p>\n");
        }
        assert_eq!(
            to_html("[a](HTTPS://a.test \"t\")"),
            "<p><a href=\"HTTPS://a.test\">a</a></p>\n"
        );
        assert_eq!(to_html("<a@b.test>"), "<p><a href=\"mailto:a@b.test\">a@b.test</a></p>\n");
    }

    #[test]
    fn an_image_is_never_loaded() {
        assert_eq!(to_html("![a](http://a.test)"), "<p><a href=\"http://a.test\">a</a></p>\n");
        let badge = to_html("[![a](http://a.test)](http://b.test)");
        assert_eq!(badge, "<p><a href=\"http://b.test\">a</a></p>\n");
    }

    #[test]
    fn direction_characters_are_spelt_out_even_as_entities() {
        assert_eq!(to_html("&#x202e;`\u{202e}`"), "<p>\\u{202e}<code>\\u{202e}</code></p>\n");
    }

    #[test]
    fn a_table_has_no_inline_style() {
        let table = to_html("|a|\n|-:|\n|1|");
        assert!(table.contains("<td>1</td>") && !table.contains("style"), "{table}");
    }
}
