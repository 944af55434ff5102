//! Compares a receipt with a request or a result as people save one: alone, or still inside the
//! message that delivered it.

use alloc::{
    string::{String, ToString},
    vec::Vec,
};
use core::ops::ControlFlow::Continue;

use crate::{
    encoding::json::{Document, Json, Node},
    receipt::{
        Binding, Reason, Receipt,
        content::Content,
        shapes::{self, Output},
    },
    verify::{Expect, compare, compare::Side},
};

/// A file that is said to hold a receipt's inputs, or its outputs.
#[derive(Clone, Copy, Debug)]
pub enum Saved<'a> {
    /// The arguments or the message, or the request around them.
    Inputs(&'a [u8]),
    /// The result or the artifact, or the response or task around it.
    Outputs(&'a [u8]),
}

/// How a [`Saved`] file stands to a receipt.
#[derive(Debug, PartialEq, Eq)]
pub enum Comparison<'a> {
    /// These bytes, the whole file or a part of it, are what was signed for.
    Same(&'a [u8]),
    /// The file holds other content, with the particulars.
    Different(String),
    /// The file holds nothing that could be compared, for this reason. That accuses nobody.
    Impossible(String),
}

impl<'a> Saved<'a> {
    /// Compares the file with `receipt`, which the caller has verified.
    pub fn compare(self, receipt: &Receipt) -> Comparison<'a> {
        let candidates = match self.candidates(receipt) {
            Ok(candidates) => candidates,
            Err(comparison) => return comparison,
        };
        let mut outcome = Comparison::Impossible("it holds no result or artifact".into());
        for bytes in candidates {
            let (side, expect) = match self {
                Self::Inputs(_) => (Side::Inputs, Expect::any().inputs(Content::Bytes(bytes))),
                Self::Outputs(_) => (Side::Outputs, Expect::any().outputs(Content::Bytes(bytes))),
            };
            outcome = match compare::content(receipt, side, &expect, None, None) {
                Ok(_) => return Comparison::Same(bytes),
                Err(fault) if fault.reason() == Reason::AmbiguousContent => {
                    Comparison::Impossible(fault.detail().into())
                }
                Err(fault) => Comparison::Different(fault.detail().into()),
            };
        }
        outcome
    }

    /// The parts of the file that could be what the receipt names.
    fn candidates(self, receipt: &Receipt) -> Result<Vec<&'a [u8]>, Comparison<'a>> {
        let (Self::Inputs(file) | Self::Outputs(file)) = self;
        if matches!(self, Self::Outputs(_)) && receipt.is_started() {
            return Err(impossible("this receipt only says that the action started"));
        } else if receipt.method.binding() == Binding::Local {
            return Ok(Vec::from([file]));
        }
        let document = Document::parse_file(file)
            .map_err(|error| impossible(format_args!("it is not one JSON document: {error}")))?;
        let root = document.root();
        Json::from(root).refuse_repeats().map_err(impossible)?;
        let nodes = match self {
            Self::Inputs(_) => inputs_in(root, receipt)?,
            Self::Outputs(_) => outputs_in(root, receipt.method.binding())?,
        };
        // The document begins after any byte-order mark.
        let text = &file[file.len() - document.text().len()..];
        Ok(nodes
            .into_iter()
            .map(|node| node.map_or(b"{}".as_slice(), |it| &text[it.span()]))
            .collect())
    }
}

/// Places in a document. `None` stands for the arguments that a call leaves out.
type Places<'a> = Result<Vec<Option<Node<'a>>>, Comparison<'static>>;

fn inputs_in<'a>(root: Node<'a>, receipt: &Receipt) -> Places<'a> {
    let params = root.get("params").filter(|_| root.get("method").is_some());
    if receipt.method.binding() == Binding::A2a {
        let message = params.unwrap_or(root).get("message").unwrap_or(root);
        return match message.get("parts") {
            Some(_) => Ok(Vec::from([Some(message)])),
            None => Err(impossible("it holds no A2A message")),
        };
    }
    let is_call = root.get_str("method").is_some_and(|method| method == "tools/call");
    let Some(call) = params.filter(|_| is_call) else {
        return match root.get("jsonrpc") {
            Some(_) => Err(impossible("it is a JSON-RPC message, and no tools/call request")),
            None if root.is_object() || root.is_null() => Ok(Vec::from([Some(root)])),
            None => Err(impossible("it is not a JSON object, as a tool's arguments are")),
        };
    };
    match call.get_str("name").is_some_and(|tool| tool == receipt.method.name()) {
        true => Ok(Vec::from([call.get("arguments")])),
        false => Err(Comparison::Different("the request calls another tool".into())),
    }
}

fn outputs_in(root: Node<'_>, binding: Binding) -> Places<'_> {
    let (mut outputs, mut fault) = (Vec::new(), None);
    shapes::read(root.into(), &mut |value, output| {
        let is_wanted = |output| matches!(output, Output::Result) == (binding == Binding::Mcp);
        match (output, value) {
            (Ok(output), Json::Node(node)) if is_wanted(output) => outputs.push(Some(node)),
            (Err(error), _) => fault = Some(error),
            _ => {}
        }
        Continue(())
    });
    fault.map_or(Ok(outputs), |error| Err(impossible(error)))
}

fn impossible(why: impl core::fmt::Display) -> Comparison<'static> {
    Comparison::Impossible(why.to_string())
}
