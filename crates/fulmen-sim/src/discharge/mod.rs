//! One bolt through time. Strikes, arcs, chains and storms are all made of these.
//!
//! | Type | Is |
//! |---|---|
//! | [`Birth`] | The seed of one bolt, and the frame on which the scene's objects are posed while it grows |
//! | [`Discharge`] | That bolt, grown and tied to the scene's objects |
//! | [`BoltHistory`] | The discharge on every frame: it bends round what comes near, and regrows when a solid cuts it |
//! | [`BoltState`](state::BoltState) | The history on one frame, which can be lit to give curves |
//! | [`MotionNeeds`] | What a frame's plan must list so that the history can be stepped to that frame |

mod birth;
mod events;
mod grown;
mod history;
mod needs;
mod state;

pub use birth::{Birth, Regrowth};
pub use events::{EffectEvent, EventQuery};
pub use grown::Discharge;
pub use history::{BoltHistory, ExposedFrame};
pub use needs::{LaggingBolt, MotionNeeds};
