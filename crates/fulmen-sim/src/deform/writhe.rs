//! Writhing: the smooth, wavy motion of a sustained arc. It is a sum of travelling sine waves, which can be made to
//! repeat.
//!
//! Lengths here are shares of the gap, which is the distance between the bolt's ends. The numbers were set by eye.

use std::f64::consts::TAU;

use glam::DVec3;

use super::cycle::LoopTime;
use crate::random::Seed;

/// One size of wave.
struct WaveSize {
    /// How many wavelengths fit in the gap.
    waves_per_gap: f64,
    /// How far the wave pushes the channel aside.
    amplitude: f64,
    /// Cycles a second, at a speed of 1.
    frequency: f64,
}

/// The sizes of wave. Shorter waves have a smaller amplitude and a higher frequency.
const WAVE_SIZES: [WaveSize; 4] = [
    WaveSize { waves_per_gap: 0.7, amplitude: 0.04, frequency: 0.7 },
    WaveSize { waves_per_gap: 1.7, amplitude: 0.025, frequency: 1.2 },
    WaveSize { waves_per_gap: 4.0, amplitude: 0.013, frequency: 2.0 },
    WaveSize { waves_per_gap: 9.0, amplitude: 0.006, frequency: 3.0 },
];
/// How many waves there are of each size.
const WAVES_PER_SIZE: u64 = 3;
/// A wave travels along the bolt's unit heading, plus a random direction of this length.
const DIRECTION_JITTER: f64 = 0.6;
/// Each wave's `waves_per_gap` and `frequency` are scaled by a random factor of at least this.
const MIN_JITTER: f32 = 0.7;
/// The greatest random factor on a wave's `waves_per_gap`.
const MAX_WAVES_JITTER: f32 = 1.3;
/// The greatest random factor on a wave's `frequency`.
const MAX_FREQUENCY_JITTER: f32 = 1.4;

#[derive(Clone, Copy)]
struct Wave {
    /// The direction of travel, times the waves in a gap.
    wave_vector: DVec3,
    /// The push at a crest.
    push: DVec3,
    /// In cycles.
    phase: f64,
}

/// The writhing of one bolt at one time.
pub struct Writhe {
    waves: Vec<Wave>,
}

impl Writhe {
    /// Waves that run along `heading`, a unit vector, and push across it. `None` if the `amount` is 0.
    pub fn new(seed: Seed, heading: DVec3, amount: f64, speed: f64, time: LoopTime) -> Option<Self> {
        let mut random = seed.of("writhe").stream();
        let mut waves = Vec::new();
        for size in WAVE_SIZES {
            for _ in 0..WAVES_PER_SIZE {
                let along = if random.fraction() < 0.5 { heading } else { -heading };
                let direction = along + DIRECTION_JITTER * random.direction().as_dvec3();
                let waves_jitter = f64::from(random.between(MIN_JITTER, MAX_WAVES_JITTER));
                let across = random.direction().as_dvec3().reject_from_normalized(heading).normalize_or_zero();
                let frequency_jitter = f64::from(random.between(MIN_JITTER, MAX_FREQUENCY_JITTER));
                let cycles = time.turns(speed * size.frequency * frequency_jitter);
                waves.push(Wave {
                    wave_vector: direction * size.waves_per_gap * waves_jitter,
                    push: across * size.amplitude * amount,
                    phase: cycles.fract() + f64::from(random.fraction()),
                });
            }
        }
        (amount > 0.0).then_some(Self { waves })
    }

    /// This writhing after a Gaussian filter whose standard deviation is `length`, which takes out the short waves.
    pub fn ironed(&self, length: f64) -> Self {
        let filtered = |wave: &Wave| {
            let radians = TAU * wave.wave_vector.length() * length;
            Wave { push: wave.push * libm::exp(-0.5 * radians * radians), ..*wave }
        };
        Self { waves: self.waves.iter().map(filtered).collect() }
    }

    /// The offset that the waves give a place. That place is relative to the bolt's source, and both are in gaps.
    pub fn at(&self, place: DVec3) -> DVec3 {
        let push_of = |wave: &Wave| wave.push * libm::sin(TAU * (wave.wave_vector.dot(place) + wave.phase));
        self.waves.iter().map(push_of).sum()
    }
}
