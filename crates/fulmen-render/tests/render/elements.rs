//! Elements: their light, their lenses and their holdouts.

use std::sync::Arc;

use fulmen_geo::{Camera, Frame, Lens, Primitive};
use fulmen_render::{Aperture, Image, Levels, Plate, Plates, Role, STAGES, Style, Take};
use glam::{DVec2, DVec3, Vec3, dvec3, vec3};

use crate::studio::{SIZE, at, camera, line, pole, renderer, solid, stage, take, total};

/// The core alone.
const BARE: Levels =
    Levels { exposure: 0.0, corona: 0.0, halo: 0.0, afterglow: 0.0, flash: 0.0, visibility: f64::INFINITY };

fn element(take: &Take<'_>) -> Image {
    renderer(Style::Element, SIZE, camera()).render(take).linear()
}

/// The camera, moved across and up.
fn moved(x: f64, z: f64) -> Camera {
    let mut camera = camera();
    camera.to_world.translation += dvec3(x, 0.0, z);
    camera
}

/// Numbers from -1 to 1, with no pattern.
fn scattered(seed: u32) -> Vec3 {
    (vec3(0.819_172_5, 0.671_043_6, 0.549_700_5) * (seed * seed % 997) as f32).fract() * 2.0 - 1.0
}

/// The middle of the light, and its standard deviation along each axis.
fn moments(image: &Image) -> [DVec2; 2] {
    let (width, sum) = (image.size()[0] as usize, f64::from(total(image)));
    let lit = image.pixels().iter().enumerate().map(|(index, pixel)| {
        (DVec2::new((index % width) as f64, (index / width) as f64) + 0.5, f64::from(pixel.z) / sum)
    });
    let middle: DVec2 = lit.clone().map(|(at, share)| at * share).sum();
    [middle, lit.map(|(at, share)| (at - middle) * (at - middle) * share).sum::<DVec2>().map(f64::sqrt)]
}

/// A wall one unit in front of the pole, from `left` to `right`.
fn wall(left: f64, right: f64) -> Arc<fulmen_geo::Pose> {
    solid(Primitive::Box { center: dvec3(left.midpoint(right), -1.0, 0.0), size: dvec3(right - left, 1e-3, 20.0) })
}

fn plate(role: Role, value: impl Fn(u32, u32) -> f32) -> Option<Arc<Plate>> {
    let channels = if role == Role::Colour { 3 } else { 1 };
    let values = (0..channels * SIZE[0] * SIZE[1]).map(|it| value(it / channels % SIZE[0], it / channels / SIZE[0]));
    Some(Arc::new(Plate::from_values(role, SIZE, values.collect()).unwrap()))
}

#[test]
fn the_total_light_holds_under_a_pan_and_at_any_size() {
    for seed in 0..4 {
        let frame =
            line(&Vec::from_iter((1..9).map(|point| scattered(8 * seed + point))), 0.001 * (1 + 9 * seed) as f32);
        for levels in [BARE, Levels::default()] {
            let light = |camera, zoom: u32| {
                let renderer = renderer(Style::Element, SIZE.map(|side| side * zoom), camera);
                let image = renderer.render(&Take { levels, ..Take::of(&frame) }).linear();
                image.pixels().iter().map(|pixel| f64::from(pixel.z)).sum::<f64>() / f64::from(zoom * zoom)
            };
            let others = [light(moved(0.006, 0.0), 1), light(moved(0.012, 0.017), 1), light(camera(), 4)];
            let usual = light(camera(), 1);
            assert!(others.iter().all(|other| (other / usual - 1.0).abs() < 0.01), "{usual} {others:?}");
        }
    }
}

#[test]
fn a_point_shows_where_any_lens_puts_it() {
    let usual = camera().lens;
    let lenses = [
        Lens { offset: DVec2::new(4.0, -3.0), ..usual },
        Lens { squeeze: 2.0, pixel_aspect: 2.0, ..usual },
        Lens { squeeze: 1.5, overscan: [0.3, 0.1, 0.0, 0.2], ..usual },
        Lens { pixel_aspect: 0.8, fit: fulmen_geo::Fit::Vertical, ..usual },
        Lens { focal_length: None, sensor: DVec2::new(4.0, 3.0), offset: DVec2::new(0.2, 0.1), ..usual },
    ];
    for (seed, lens) in (1..).zip(lenses) {
        let (spot, camera) = (0.5 * scattered(seed), Camera { lens, ..camera() });
        let frame = line(&[spot - 1e-3, spot + 1e-3], 0.01);
        let shoot = |set: &[_]| {
            renderer(Style::Element, SIZE, camera).render(&Take { levels: BARE, ..take(&frame, &[], set) }).linear()
        };
        let expected = camera.pixel(spot.as_dvec3(), SIZE.map(|side| side as usize)).unwrap();
        assert!(moments(&shoot(&[]))[0].distance(expected) < 0.05, "{lens:?}");
        // A ball on the line of sight hides it, and one behind it does not.
        let towards = if lens.focal_length.is_some() {
            (camera.to_world.translation - spot.as_dvec3()).normalize()
        } else {
            -DVec3::Y
        };
        let ball = |side: f64| solid(Primitive::Sphere { center: spot.as_dvec3() + towards * side, radius: 0.15 });
        assert_eq!([total(&shoot(&[ball(1.0)])), total(&shoot(&[ball(-1.0)]))], [0.0, total(&shoot(&[]))], "{lens:?}");
    }
}

#[test]
fn a_channel_outside_the_frame_glows_into_it_as_in_a_wider_one() {
    // The pole is 3 pixels past the left edge, and then 37 inside it.
    let shifted =
        |pixels: f64| Camera { lens: Lens { offset: DVec2::X * pixels * 36.0 / 161.0, ..camera().lens }, ..camera() };
    let [outside, inside] =
        [63.5, 23.5].map(|pixels| renderer(Style::Element, SIZE, shifted(pixels)).render(&Take::of(&pole())).linear());
    for x in [0, 3, 10, 30] {
        let [outside, inside] = [at(&outside, x, 80).z, at(&inside, x + 40, 80).z];
        assert!(inside > 1e-4, "{x}: {outside} {inside}");
        assert!((outside / inside - 1.0).abs() < 0.1, "{x}: {outside} {inside}");
    }
}

#[test]
fn haze_dims_by_beers_law_and_reddens() {
    let frame = line(&[Vec3::Z * 0.1, Vec3::Z * -0.1], 0.01);
    let light = |visibility| at(&element(&Take { levels: Levels { visibility, ..BARE }, ..Take::of(&frame) }), 60, 80);
    let [near, far] = [8.0, 4.0].map(|visibility| light(visibility) / light(f64::INFINITY));
    assert!((far.y - 0.02).abs() < 1e-3, "{near} {far}");
    assert!(far.distance(near * near) < 1e-3, "{near} {far}");
    assert!(far.x > 1.3 * far.y);
    assert!(far.y > 1.3 * far.z);
}

#[test]
fn a_pan_smears_over_the_shutter_and_a_tracked_channel_stays_sharp() {
    let mut frame = pole();
    // Half a unit in the shutter, which is 20.1 pixels.
    let pan = |set: &dyn Fn(f64) -> Vec<_>| {
        let places = (0..STAGES).map(|slice| 0.5 * (slice as f64 - 7.0) / 15.0);
        Vec::from_iter(places.map(|x| stage(Some(moved(x, 0.0)), &set(x))))
    };
    let shoot = |frame: &Frame, stages| element(&Take { levels: BARE, shutter: 0.02, stages, ..Take::of(frame) });
    let (sharp, smeared) = (shoot(&frame, vec![stage(None, &[])]), shoot(&frame, pan(&|_| vec![])));
    let ([middle, spread], [_, thin]) = (moments(&smeared), moments(&sharp));
    assert!((middle.x - 60.5).abs() < 0.01);
    assert!(((12.0 * (spread * spread - thin * thin).x).sqrt() - 20.1).abs() < 0.2);
    assert!((total(&smeared) / total(&sharp) - 1.0).abs() < 0.02);
    // A post that is narrower than the smear stays in front of the pole all the while.
    assert_eq!(total(&shoot(&frame, pan(&|x| vec![wall(0.25 * x - 0.08, 0.25 * x + 0.08)]))), 0.0);

    frame.layers[0].curves.velocities = vec![Vec3::X * 25.0; 5];
    assert!((moments(&shoot(&frame, pan(&|_| vec![])))[1].x / thin.x - 1.0).abs() < 0.01);
    assert!((moments(&shoot(&frame, vec![stage(None, &[])]))[1].x / spread.x - 1.0).abs() < 0.01);

    frame.layers[0].curves.velocities.clear();
    frame.layers[0].is_instantaneous = true;
    assert!((moments(&shoot(&frame, pan(&|_| vec![])))[1].x / thin.x - 1.0).abs() < 0.01);
}

#[test]
fn the_core_the_corona_and_the_halo_take_each_points_colour() {
    let mut frame = pole();
    frame.layers[0].colours = fulmen_geo::Colours::uniform(Vec3::new(0.5, 0.0, 0.5));
    frame.layers[0].curves.color = vec![Vec3::X, Vec3::X, Vec3::new(0.5, 0.0, 0.5), Vec3::Z, Vec3::Z];
    let image = element(&Take::of(&frame));
    for x in [60, 62, 68] {
        let top = at(&image, x, 48);
        let foot = at(&image, x, 112);
        assert!(top.x > 3.0 * top.z, "{x}: {top}");
        assert!(foot.z > 3.0 * foot.x, "{x}: {foot}");
        assert_eq!(top.y + foot.y, 0.0);
    }
}

#[test]
fn a_wall_that_passes_hides_for_its_share_of_the_shutter() {
    let frame = pole();
    let stages = (0..STAGES).map(|slice| stage(None, &[wall(if slice < 5 { -9.0 } else { 5.0 }, 9.0)]));
    let passing = element(&Take { shutter: 0.02, stages: stages.collect(), ..Take::of(&frame) });
    assert!((total(&passing) / total(&element(&Take::of(&frame))) - 2.0 / 3.0).abs() < 0.01);
}

#[test]
fn what_is_out_of_focus_is_a_disc_of_the_thin_lenss_size() {
    let frame = line(&[Vec3::splat(-1e-3), Vec3::splat(1e-3)], 0.01);
    let shoot =
        |focus| element(&Take { levels: BARE, aperture: Some(Aperture { radius: 0.4, focus }), ..Take::of(&frame) });
    let (sharp, blurred, radius) = (shoot(4.0), shoot(2.0), 161.0 * 0.4 * (1.0 / 2.0 - 1.0 / 4.0));
    assert!(moments(&sharp)[1].max_element() < 0.6);
    assert!((total(&blurred) / total(&sharp) - 1.0).abs() < 0.01);
    assert!((moments(&blurred)[1] / (0.5 * radius) - 1.0).abs().max_element() < 0.03, "{:?}", moments(&blurred));
    assert_eq!(at(&blurred, 60, 80), at(&blurred, 72, 80));
}

#[test]
fn a_wall_that_is_out_of_focus_has_a_soft_edge() {
    let (frame, set) = (line(&[-Vec3::X, Vec3::X], 0.01), [wall(0.0, 9.0)]);
    let aperture = Some(Aperture { radius: 0.6, focus: 4.0 });
    let image = element(&Take { levels: BARE, aperture, ..take(&frame, &[], &set) });
    // Its circle of confusion has a radius of 8 pixels.
    let shown = [50, 56, 60, 64, 70].map(|x| at(&image, x, 80).z / at(&image, 40, 80).z);
    assert!(
        shown.iter().zip([1.0, 0.8, 0.5, 0.2, 0.0]).all(|(found, share)| (found - share).abs() < 0.12),
        "{shown:?}"
    );
}

#[test]
fn the_set_a_depth_and_a_matte_hide_alike_and_add_nothing() {
    let (frame, edge) = (line(&[-Vec3::X, Vec3::X], 0.01), -0.5 * 3.0 / 161.0);
    let depth = plate(Role::Depth, |x, _| if x >= 60 { 3.0 } else { 0.0 });
    let matte = plate(Role::Matte, |x, _| f32::from(x >= 60));
    let by_set = element(&take(&frame, &[], &[wall(edge, 9.0)]));
    for plates in [Plates { depth, ..Plates::default() }, Plates { matte, ..Plates::default() }] {
        let image = element(&Take { plates, ..Take::of(&frame) });
        assert!(image.pixels().iter().zip(by_set.pixels()).all(|(a, b)| a.distance(*b) < 1e-4));
    }
    assert!(at(&by_set, 58, 80).z > 1.0);
    assert!(at(&by_set, 100, 80) == Vec3::ZERO);
    // The lens's glare wraps over the edge, and the air's glow does not.
    assert!(at(&by_set, 61, 80).z > 0.01);
    assert!(at(&by_set, 59, 66).z > 0.001);
    assert!(at(&by_set, 61, 60).z < 1e-5);
    assert_eq!(total(&element(&take(&Frame::default(), &[], &[wall(-9.0, 9.0)]))), 0.0);
    let behind = Plates { depth: plate(Role::Depth, |_, _| 5.0), ..Plates::default() };
    assert_eq!(element(&Take { plates: behind, ..Take::of(&frame) }), element(&Take::of(&frame)));
}

#[test]
fn a_wall_between_two_channels_hides_only_the_far_ones_halo() {
    let near = line(&[vec3(0.0, -2.0, 0.5), vec3(0.0, -2.0, -0.5)], 0.005);
    let both = Frame { layers: [near.layers.clone(), pole().layers].concat() };
    let (walled, alone) = (element(&take(&both, &[], &[wall(-9.0, 9.0)])), element(&Take::of(&near)));
    assert!(walled.pixels().iter().zip(alone.pixels()).all(|(a, b)| a.distance(*b) < 1e-4));
}

#[test]
fn the_plate_takes_the_flash_and_the_light_on_the_set_with_its_shadows() {
    let (mut frame, back) = (pole(), solid(Primitive::Plane { point: dvec3(0.0, 1.0, 0.0), normal: -DVec3::Y }));
    frame.layers[0].flash = 0.0;
    let added = |frame: &Frame, set: &[_]| {
        let plates = Plates { colour: plate(Role::Colour, |_, _| 0.02), ..Plates::default() };
        let image = element(&Take { plates, levels: Levels { flash: 1.0, ..BARE }, ..take(frame, &[], set) });
        [20, 100].map(|x| at(&image, x, 80).z - 0.02)
    };
    let post = solid(Primitive::Box { center: dvec3(0.25, 0.2, 0.0), size: dvec3(0.1, 0.1, 9.0) });
    let ([left, right], shadowed) = (added(&frame, std::slice::from_ref(&back)), added(&frame, &[back, post]));
    assert!(left > 1e-3, "{left} {right} {shadowed:?}");
    assert!((right / left - 1.0).abs() < 0.02, "{left} {right} {shadowed:?}");
    assert!(shadowed == [left, 0.0], "{left} {right} {shadowed:?}");
    assert!(added(&frame, &[]) == [0.0; 2]);
    assert!(added(&pole(), &[])[0] > 0.01);
}
