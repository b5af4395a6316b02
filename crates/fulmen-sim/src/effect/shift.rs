//! Moves an effect in time, by its `shift` setting.
//!
//! An effect applies this once, when its settings are checked, and afterwards knows only the frames of the shot. Every
//! named frame and keyframe moves, with two exceptions that must stay in step with the scene's objects: the keyframes
//! of its ends, and its `pose_frame`, on which the objects are posed while its bolts grow.
//!
//! Storms and clouds are not here. They already run on a clock of their own, which `shift` sets back.

use crate::settings::{ArcEffect, Chain, Channel, Crawl, EffectLook, Identity, Keyed, Strike, Timing};

fn shifted_frames(frames: &[i32], shift: i32) -> Vec<i32> {
    frames.iter().map(|frame| frame + shift).collect()
}

fn shifted_if_set<T: Copy + Default>(keyed: &Option<Keyed<T>>, shift: i32) -> Option<Keyed<T>> {
    keyed.as_ref().map(|keyed| keyed.shifted(shift))
}

impl Identity {
    fn shifted(&self, shift: i32) -> Self {
        let look = EffectLook {
            color: shifted_if_set(&self.look.color, shift),
            core: shifted_if_set(&self.look.core, shift),
            corona: shifted_if_set(&self.look.corona, shift),
            halo: shifted_if_set(&self.look.halo, shift),
            ..self.look.clone()
        };
        Self { brightness: self.brightness.shifted(shift), look, ..self.clone() }
    }
}

impl Channel {
    fn shifted(&self, shift: i32) -> Self {
        Self {
            branches: self.branches.shifted(shift),
            width: shifted_if_set(&self.width, shift),
            thickness: self.thickness.shifted(shift),
            ..self.clone()
        }
    }
}

impl Strike {
    pub(super) fn shifted(&self) -> Self {
        let shift = self.shift;
        Self {
            identity: self.identity.shifted(shift),
            frame: self.frame.map(|frame| frame + shift),
            restrikes: self.restrikes.as_ref().map(|frames| shifted_frames(frames, shift)),
            split_frames: shifted_frames(&self.split_frames, shift),
            channel: self.channel.shifted(shift),
            timing: Timing { speed: self.timing.speed.shifted(shift), ..self.timing.clone() },
            ..self.clone()
        }
    }
}

impl ArcEffect {
    pub(super) fn shifted(&self) -> Self {
        let shift = self.shift;
        Self {
            identity: self.identity.shifted(shift),
            start: self.start.map(|frame| frame + shift),
            end: self.end.map(|frame| frame + shift),
            restrikes: shifted_frames(&self.restrikes, shift),
            writhe: self.writhe.shifted(shift),
            writhe_speed: self.writhe_speed.shifted(shift),
            redraw: self.redraw.shifted(shift),
            rise: self.rise.shifted(shift),
            slide: self.slide.shifted(shift),
            forks: self.forks.shifted(shift),
            channel: self.channel.shifted(shift),
            ..self.clone()
        }
    }
}

impl Crawl {
    pub(super) fn shifted(&self) -> Self {
        let shift = self.shift;
        Self {
            identity: self.identity.shifted(shift),
            start: self.start.map(|frame| frame + shift),
            end: self.end.map(|frame| frame + shift),
            reach: shifted_if_set(&self.reach, shift),
            density: self.density.shifted(shift),
            lift: self.lift.shifted(shift),
            writhe: self.writhe.shifted(shift),
            channel: self.channel.shifted(shift),
            ..self.clone()
        }
    }
}

impl Chain {
    pub(super) fn shifted(&self) -> Self {
        let shift = self.shift;
        Self {
            identity: self.identity.shifted(shift),
            frame: self.frame.map(|frame| frame + shift),
            writhe: self.writhe.shifted(shift),
            channel: self.channel.shifted(shift),
            ..self.clone()
        }
    }
}
