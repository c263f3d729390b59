//! Rewrites a parsed Go template, so that it prints as Go does and pays for what it does.

use gotmpl::parse::{ActionNode, CommandNode, Expr, ListNode, Node, Number, PipeNode, Pos};

use super::budget::{BYTES_PER_UNIT, STEP};

/// `_print VALUE` prints the result of an action. The template crate would print floats as Rust does.
pub(super) const PRINT: &str = "_print";
/// `_pay COST` pays for one pass through a block, and prints nothing.
pub(super) const PAY: &str = "_pay";
/// `_pay_for VALUE` pays for the whole of a value, and returns it.
pub(super) const PAY_FOR: &str = "_pay_for";

/// Functions that only look into their arguments, which takes no time however large those are.
const LOOK_INTO: [&str; 8] = ["and", "dig", "get", "hasKey", "index", "len", "not", "or"];

pub(super) fn rewrite(block: &mut ListNode) {
    let mut cost = STEP;
    for node in &mut block.nodes {
        match node {
            Node::Text(text) => cost += 1 + text.text.len() / BYTES_PER_UNIT,
            Node::Action(action) => {
                cost += rewrite_pipeline(&mut action.pipe);
                if action.pipe.decl.is_empty() {
                    let last = [PAY_FOR, PRINT].map(|function| call(action.pos, function, None));
                    action.pipe.commands.extend(last);
                }
            }
            Node::If(branch) | Node::Range(branch) | Node::With(branch) => {
                cost += rewrite_pipeline(&mut branch.pipe);
                rewrite(&mut branch.body);
                branch.else_body.iter_mut().for_each(rewrite);
            }
            Node::Template(other) => cost += other.pipe.as_mut().map_or(STEP, rewrite_pipeline),
            Node::List(inner) => rewrite(inner),
            Node::Define(_) | Node::Break(_) | Node::Continue(_) => {}
        }
    }
    let pos = block.pos;
    let pipe = pipeline(call(
        pos,
        PAY,
        Some(Expr::Number(pos, Number::Int(cost as i64))),
    ));
    block
        .nodes
        .insert(0, Node::Action(ActionNode { pos, pipe }));
}

/// Has each function pay for its arguments and its result. Returns what the pipeline costs besides.
fn rewrite_pipeline(pipe: &mut PipeNode) -> usize {
    let mut cost = 0;
    for mut command in std::mem::take(&mut pipe.commands) {
        cost += STEP + command.args.iter_mut().map(rewrite_operand).sum::<usize>();
        let pos = command.pos;
        let function = command.args.first().and_then(function_named);
        if function.is_none_or(|name| LOOK_INTO.contains(&name)) {
            pipe.commands.push(command);
            continue;
        }
        for argument in &mut command.args[1..] {
            let value = std::mem::replace(argument, Expr::Nil(pos));
            *argument = Expr::Pipe(pos, pipeline(call(pos, PAY_FOR, Some(value))));
        }
        // What is piped in is the last argument.
        if !pipe.commands.is_empty() {
            pipe.commands.push(call(pos, PAY_FOR, None));
        }
        pipe.commands.extend([command, call(pos, PAY_FOR, None)]);
    }
    cost
}

fn rewrite_operand(operand: &mut Expr) -> usize {
    1 + match operand {
        Expr::Pipe(_, pipe) => rewrite_pipeline(pipe),
        Expr::Chain(_, inner, fields) => rewrite_operand(inner) + fields.len(),
        Expr::Field(_, fields) | Expr::Variable(_, _, fields) => fields.len(),
        _ => 0,
    }
}

fn function_named(operand: &Expr) -> Option<&str> {
    match operand {
        Expr::Identifier(_, name) => Some(name),
        Expr::Chain(_, inner, _) => function_named(inner),
        _ => None,
    }
}

fn call(pos: Pos, function: &str, argument: Option<Expr>) -> CommandNode {
    let name = Expr::Identifier(pos, function.into());
    CommandNode {
        pos,
        args: [name].into_iter().chain(argument).collect(),
    }
}

fn pipeline(command: CommandNode) -> PipeNode {
    PipeNode {
        pos: command.pos,
        decl: Vec::new(),
        commands: vec![command],
        is_assign: false,
    }
}
