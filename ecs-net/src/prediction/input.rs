//! What players press, as the simulation sees it.

use std::any::{Any, type_name};
use std::collections::BTreeMap;
use std::ops::Deref;

use ecs_core::ext::{WireCodec, WireType};
use ecs_core::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::wire::{MAX_INPUT, Outcome};
use crate::{Client, ConnectionId, DisconnectReason, SendError};

/// A type that can be a player's input for one tick. Every type with these bounds is one. Its default stands for
/// nothing pressed. It takes at most 256 bytes, and names a ghost by its [`GhostId`](crate::GhostId).
pub trait InputValue:
    Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static
{
}

impl<I: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static> InputValue for I {}

/// A button, in an input, that is to fire once for each press.
///
/// A `bool` would be missed in a frame that has no tick, and would fire again when the server repeats an input for one
/// that is lost. This counts the presses instead, and [`Input::pressed`] looks for a change in the count.
///
/// So edit the input in place. Replacing a `Press` by its default forgets a press that no tick has yet taken.
///
/// ```
/// # use ecs_net::prediction::*;
/// # use ecs_net::prelude::v2::*;
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
/// struct Controls {
///     jump: Press,
/// }
///
/// // On the client, when the key goes down:
/// fn on_space(client: &mut Client) {
///     if let Ok(controls) = client.input_mut::<Controls>() {
///         controls.jump.press();
///     }
/// }
///
/// // In the simulation, on both sides:
/// fn jumps(inputs: &Inputs<Controls>, player: ConnectionId) -> bool {
///     inputs.get(player).is_some_and(|input| input.pressed(|controls| controls.jump))
/// }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[doc(alias = "InputEvent")]
pub struct Press(u8);

impl Press {
    /// Presses it. Several presses that reach the same tick fire once.
    pub fn press(&mut self) {
        // Zero is kept for one that has never been pressed, or has been replaced.
        self.0 = self.0.checked_add(1).unwrap_or(1);
    }
}

/// One player's input in the tick that is being simulated. It derefs to the value.
#[derive(Clone, Debug, Default)]
pub struct Input<I> {
    now: I,
    before: I,
}

impl<I> Input<I> {
    /// Whether a button has been pressed since the tick before, as in `input.pressed(|keys| keys.fire)`.
    pub fn pressed(&self, button: impl Fn(&I) -> Press) -> bool {
        ![button(&self.before), Press::default()].contains(&button(&self.now))
    }
}

impl<I> Deref for Input<I> {
    type Target = I;

    fn deref(&self) -> &I {
        &self.now
    }
}

/// Resource, on both sides: the players' inputs in the tick that is being simulated. List it in `world!`. A client
/// gives its own with [`Client::input_mut`], and has no other.
///
/// ```
/// # use std::time::Duration;
/// # use ecs_net::prediction::*;
/// # use ecs_net::prelude::v2::*;
/// # use serde::{Deserialize, Serialize};
/// # #[derive(Component)] struct Position(i32);
/// #[derive(Clone, Default, Serialize, Deserialize)]
/// struct Controls {
///     walk: i8,
/// }
///
/// world! { Game { components: [Position], resources: [Inputs<Controls>], include: [Netcode] } }
///
/// fn walk(mut players: Query<(&GhostOwner, &mut Position), With<Simulated>>, inputs: Res<Inputs<Controls>>) {
///     for (owner, position) in players.iter_mut() {
///         // A client can send any value, so limit it here.
///         position.0 += inputs.get(owner.0).map_or(0, |input| input.walk.signum().into());
///     }
/// }
/// # let protocol = Protocol::<Game>::new().prediction(Prediction::new(Duration::from_millis(20)).input::<Controls>());
/// # let mut tick = Schedule::new();
/// # let mut server = World::builder().plugin(ServerPlugin::new(protocol), &mut tick).build()?;
/// tick.in_group(NetGroup::Simulate).add(walk);
///
/// // A player on the server itself needs no connection.
/// let host = ConnectionId(0);
/// let avatar = server.spawn((Ghost, GhostOwner(host), Position(0)));
/// server.resource_mut::<Inputs<Controls>>().local_mut(host).walk = 100;
/// tick.run(&mut server).into_result()?;
/// assert_eq!(server.get::<Position>(avatar).unwrap().0, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Resource, Debug)]
#[resource(no_clone, transient)]
#[resource(__hint = "name its type with `input`, in the `Prediction` of the protocol")]
#[doc(alias("IInputComponentData", "ICommandData"))]
pub struct Inputs<I: InputValue> {
    #[entities(skip)]
    players: BTreeMap<ConnectionId, Input<I>>,
    /// The players on the server itself, each with its input for the next tick.
    #[entities(skip)]
    local: BTreeMap<ConnectionId, I>,
}

impl<I: InputValue> Inputs<I> {
    /// The input of a player that is connected. If none has arrived for this tick, it is the last that did.
    pub fn get(&self, player: ConnectionId) -> Option<&Input<I>> {
        self.players.get(&player)
    }

    /// On a server: the input of a player that has no connection, such as the host or a bot. As with
    /// [`Client::input_mut`], it holds from the next tick until it is changed. A connection with the same id overrides it.
    pub fn local_mut(&mut self, player: ConnectionId) -> &mut I {
        self.local.entry(player).or_default()
    }

    /// Forgets a [local](Self::local_mut) player.
    pub fn remove_local(&mut self, player: ConnectionId) {
        self.local.remove(&player);
    }
}

impl Client {
    /// The player's input, to edit. Each tick takes a copy, so it holds until it is changed, or the connection ends.
    ///
    /// Fails unless the connection is [open](Self::is_open), and `I` is the protocol's
    /// [input](super::Prediction::input).
    ///
    /// Needs the feature `prediction`. [`Press`] has an example.
    pub fn input_mut<I: InputValue>(&mut self) -> Result<&mut I, SendError> {
        let input = self.current_input().ok_or(SendError::NotConnected)?;
        input.downcast_mut().ok_or(SendError::NotTheInput(type_name::<I>()))
    }
}

/// What the plugins do with inputs, whose type they do not know.
pub(crate) struct InputCalls<S: Schema> {
    /// Its line in the schema.
    pub(super) name: String,
    pub(super) install: fn(WorldBuilder<S>) -> WorldBuilder<S>,
    pub(crate) blank: fn() -> Box<dyn Any + Send + Sync>,
    pub(crate) encode: fn(&dyn Any, &mut WireCodec, &mut Vec<u8>) -> Result<(), SendError>,
    /// Moves a player on to the next tick's input, or repeats the last.
    pub(crate) next: fn(&mut World<S>, ConnectionId, &WireCodec, Option<&[u8]>) -> Outcome,
    /// Has a player start again with nothing pressed.
    pub(crate) reset: fn(&mut World<S>, ConnectionId),
    /// Forgets the players that are not connected, but for local ones, which it moves on to their next input.
    pub(crate) keep: fn(&mut World<S>, &dyn Fn(ConnectionId) -> bool),
}

impl<S: Schema> InputCalls<S> {
    pub(super) fn new<I: InputValue>() -> Self
    where
        S: StoresResource<Inputs<I>>,
    {
        fn wire_type<S: StoresResource<Inputs<I>>, I: InputValue>() -> WireType<I> {
            WireType::<Inputs<I>>::resource::<S>().sent_as(|_, _| {}, |_, _| {})
        }

        Self {
            name: format!("the input `{}`", wire_type::<S, I>().name()),
            install: |builder| {
                builder.resource(Inputs::<I> { players: BTreeMap::new(), local: BTreeMap::new() })
            },
            blank: || Box::new(I::default()),
            encode: |input, codec, bytes| {
                let (of, input) = (wire_type::<S, I>(), input.downcast_ref::<I>());
                let input = input.ok_or(SendError::NotTheInput(type_name::<I>()))?;
                codec.encode(&of, input, bytes).map_err(SendError::Encoding)?;
                match bytes.len() {
                    ..=MAX_INPUT => Ok(()),
                    size => Err(SendError::TooLarge { name: of.name(), size, limit: MAX_INPUT }),
                }
            },
            next: |world, player, codec, bytes| {
                let input = world.resource_mut::<Inputs<I>>().players.entry(player).or_default();
                input.before.clone_from(&input.now);
                if let Some(bytes) = bytes {
                    let decoded = codec.decode(&wire_type::<S, I>(), bytes);
                    input.now = decoded.map_err(DisconnectReason::malformed)?;
                }
                Ok(())
            },
            reset: |world, player| {
                world.resource_mut::<Inputs<I>>().players.insert(player, Input::default());
            },
            keep: |world, is_connected| {
                let Inputs { players, local } = world.resource_mut::<Inputs<I>>();
                players.retain(|&player, _| is_connected(player) || local.contains_key(&player));
                for (&player, next) in local.iter().filter(|(player, _)| !is_connected(**player)) {
                    let input = players.entry(player).or_default();
                    input.before = std::mem::replace(&mut input.now, next.clone());
                }
            },
        }
    }
}
