use alloc::{string::String, vec};

use crate::{
    encoding::{
        Hash,
        json::{Canonical, Document, Json, Options, Writer},
    },
    receipt::{
        Binding, Cost, Ext, LogPolicy, MAX_CHILDREN, MEMBERS, Method, Parent, Phase, Status,
        VERSION,
        content::{Content, ContentError, ContentHash, Form},
    },
    sign::{SignError, Stamp},
};

/// Something that a performer did, ready to be signed.
///
/// An action starts with no cost and no parent. Only hashes of its inputs and outputs are kept.
#[derive(Clone, Debug)]
#[must_use]
pub struct Action {
    method: Method,
    inputs_hash: Hash,
    outputs_hash: Hash,
    cost: Cost,
    status: Status,
    requester_id: Option<String>,
    action_ref: Option<Hash>,
    parent: Option<Parent>,
    log_policy: LogPolicy,
    pub(crate) ext: Ext,
}

impl Action {
    /// An MCP tool call. Its status is `OK`, or `FAILED` if the result has `isError`.
    ///
    /// Give the arguments and the result as they are on the wire. Null stands for no arguments.
    ///
    /// # Errors
    ///
    /// If the arguments or the result have no canonical form.
    pub fn mcp<'a>(
        tool: &str,
        arguments: impl Into<Content<'a>>,
        result: impl Into<Content<'a>>,
    ) -> Result<Self, ContentError> {
        Self::new(Method::new(Binding::Mcp, tool), arguments, result)
    }

    /// An A2A task: the request message, and the artifact that it produced.
    ///
    /// # Errors
    ///
    /// If the message or the artifact has no `parts`, or a part that cannot be described.
    pub fn a2a<'a>(
        skill: &str,
        message: impl Into<Content<'a>>,
        artifact: impl Into<Content<'a>>,
    ) -> Result<Self, ContentError> {
        Self::new(Method::new(Binding::A2a, skill), message, artifact)
    }

    /// A run of a local program.
    ///
    /// # Errors
    ///
    /// If the input or the output is a value in memory that has no canonical form. Bytes never
    /// fail.
    pub fn local<'a>(
        name: &str,
        input: impl Into<Content<'a>>,
        output: impl Into<Content<'a>>,
    ) -> Result<Self, ContentError> {
        Self::new(Method::new(Binding::Local, name), input, output)
    }

    /// An action of any binding.
    ///
    /// # Errors
    ///
    /// If the inputs or outputs are not of the form that the binding hashes.
    pub fn new<'a>(
        method: Method,
        inputs: impl Into<Content<'a>>,
        outputs: impl Into<Content<'a>>,
    ) -> Result<Self, ContentError> {
        let inputs = ContentHash::of_inputs(method.binding(), inputs)?;
        Self::with_outputs(method, inputs, outputs)
    }

    /// An action whose inputs were hashed earlier, such as when the request arrived.
    ///
    /// # Errors
    ///
    /// If the outputs are not of the form that the binding hashes.
    pub fn with_outputs<'a>(
        method: Method,
        inputs: ContentHash,
        outputs: impl Into<Content<'a>>,
    ) -> Result<Self, ContentError> {
        let (outputs, status) = match method.binding() {
            Binding::Mcp => outputs.into().with_json(|result| {
                Ok((Form::McpResult.hash(result.into())?, Status::of_mcp_result(result)))
            })?,
            binding => (ContentHash::of_outputs(binding, outputs)?, Status::Ok),
        };
        Ok(Self::from_hashes(method, inputs, outputs).status(status))
    }

    /// An action whose inputs and outputs were hashed elsewhere, such as a stream's.
    pub fn from_hashes(
        method: Method,
        inputs: impl Into<ContentHash>,
        outputs: impl Into<ContentHash>,
    ) -> Self {
        let (inputs, outputs) = (inputs.into(), outputs.into());
        Self {
            method,
            inputs_hash: inputs.hash,
            outputs_hash: outputs.hash,
            cost: Cost::default(),
            status: Status::Ok,
            requester_id: None,
            action_ref: None,
            parent: None,
            log_policy: LogPolicy::BestEffort,
            ext: Ext { exact_inputs: inputs.exact, exact_outputs: outputs.exact, ..Ext::default() },
        }
    }

    /// An action that has begun and will delegate.
    ///
    /// A parent must exist before its child is signed. So sign this action first, name its receipt
    /// as the parent of each delegated call, and end with a receipt that
    /// [`finishes`](Self::finishes) the action.
    pub fn started(method: Method, inputs: impl Into<ContentHash>) -> Self {
        let mut action = Self::from_hashes(method, inputs, Hash::of(b""));
        action.ext.phase = Some(Phase::Started);
        action
    }

    /// Makes this the outcome of a [started](Self::started) action, and lists the ids of the
    /// receipts that came back from its delegated calls, so that an audit can tell if a child is
    /// lost.
    pub fn finishes(
        mut self,
        started: impl Into<Parent>,
        children: impl IntoIterator<Item = Hash>,
    ) -> Self {
        self.ext.phase = Some(Phase::Finished);
        self.ext.children = children.into_iter().collect();
        self.parent(started)
    }

    /// Withdraws an earlier receipt of the same performer. That receipt's cost still counts.
    pub fn corrects(mut self, id: Hash) -> Self {
        self.ext.corrects = Some(id);
        self
    }

    /// Names the receipt before this one in the signer's journal, or `None` for the first, so that
    /// an audit can tell if a line is deleted.
    pub fn previous(mut self, id: Option<Hash>) -> Self {
        self.ext.previous = Some(id);
        self
    }

    /// Says what the action cost.
    pub fn cost(self, cost: Cost) -> Self {
        Self { cost, ..self }
    }

    /// Says how the action ended.
    pub fn status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    /// Says who asked.
    pub fn requester(self, id: impl Into<String>) -> Self {
        Self { requester_id: Some(id.into()), ..self }
    }

    /// Records the [hash](token_hash) of the authorization token that came with the request.
    pub fn token(self, token: impl AsRef<[u8]>) -> Self {
        self.action_ref(token_hash(token))
    }

    /// Records a token that was hashed earlier.
    pub fn action_ref(self, hash: Hash) -> Self {
        Self { action_ref: Some(hash), ..self }
    }

    /// Names the receipt for the action that caused this one.
    pub fn parent(self, parent: impl Into<Parent>) -> Self {
        Self { parent: Some(parent.into()), ..self }
    }

    /// Says whether the receipt may be accepted without proof that a log holds it.
    pub fn log_policy(self, log_policy: LogPolicy) -> Self {
        Self { log_policy, ..self }
    }

    /// Adds an extension. Give the extension a name in a namespace of your own, such as
    /// `com.example/model`.
    ///
    /// # Errors
    ///
    /// If the name is reserved for another of these methods, if the value has no canonical form, or
    /// if that form would change the digits of an integer in the value.
    pub fn ext<'a>(mut self, name: &str, value: impl Into<Json<'a>>) -> Result<Self, SignError> {
        if Ext::TYPED_NAMES.contains(&name) {
            return Err(SignError::ReservedExtension(name.into()));
        }
        // The value will sit two levels down in the receipt, and those levels count towards the
        // limit on nesting.
        let nested = vec![vec![value.into()]];
        let text = Writer::text(&nested, Options::STRICT)?;
        if Writer::text(&nested, Options { exact_integers: true, ..Options::STRICT })? != text {
            return Err(SignError::RoundedExtension(name.into()));
        }
        self.ext.set(name, Document::parse(&text.as_bytes()[2..text.len() - 2])?.root());
        Ok(self)
    }

    pub(crate) fn outcome(&self) -> Option<Status> {
        (self.ext.phase != Some(Phase::Started)).then_some(self.status)
    }

    /// The receipt's canonical JSON.
    pub(crate) fn payload(&self, performer_id: &str, stamp: &Stamp) -> Result<String, SignError> {
        if self.ext.children.len() > MAX_CHILDREN {
            return Err(SignError::TooManyChildren(self.ext.children.len()));
        }
        if self.ext.phase == Some(Phase::Started)
            && (self.cost != Cost::default() || self.status != Status::Ok)
        {
            return Err(SignError::StartedWithOutcome);
        }
        Ok(Writer::text(&Payload { action: self, performer_id, stamp }, Options::STRICT)?)
    }
}

/// A token's hash, as `action_ref` holds it: without a leading `Bearer ` or a final line end.
pub fn token_hash(token: impl AsRef<[u8]>) -> Hash {
    let token = token.as_ref();
    let token = token.strip_prefix("\u{feff}".as_bytes()).unwrap_or(token);
    let token = token.strip_suffix(b"\r\n").or(token.strip_suffix(b"\n")).unwrap_or(token);
    match token.split_at_checked(7) {
        Some((scheme, credentials)) if scheme.eq_ignore_ascii_case(b"Bearer ") => {
            Hash::of(credentials)
        }
        _ => Hash::of(token),
    }
}

struct Payload<'a> {
    action: &'a Action,
    performer_id: &'a str,
    stamp: &'a Stamp,
}

impl Canonical for Payload<'_> {
    fn write(&self, writer: &mut Writer) -> Result<(), crate::encoding::json::Error> {
        let Self { action, performer_id, stamp } = self;
        let parent = action.parent.as_ref();
        let parent_performer_id = parent.and_then(|parent| parent.performer_id.as_ref());
        let values: [Option<&dyn Canonical>; MEMBERS.len()] = [
            Some(&action.action_ref),
            Some(&action.method.binding()),
            Some(&action.cost),
            (action.ext != Ext::default()).then_some(&action.ext),
            Some(&action.inputs_hash),
            Some(&action.log_policy),
            Some(&action.method.as_str()),
            Some(&Hash::from_digest(stamp.nonce)),
            Some(&action.outputs_hash),
            parent_performer_id.map(|id| id as &dyn Canonical),
            Some(&parent.map(|parent| parent.receipt_id)),
            Some(performer_id),
            Some(&action.status.cause()),
            Some(&action.requester_id),
            Some(&action.status.as_str()),
            Some(&stamp.ts),
            Some(&VERSION),
        ];
        writer.sorted_object(
            MEMBERS.into_iter().zip(values).filter_map(|(name, value)| Some((name, value?))),
        )
    }
}
