//! A table with a value for each 24-bit colour, which takes memory only for the parts of the colour cube that are used.
//!
//! A GIF looks up every pixel of every frame in such a table, which is several times quicker than a hash map. A
//! colour's red and green pick a *row*, and its blue picks the value in that row.

/// The red, green and blue bytes of a colour.
pub(super) type Rgb = [u8; 3];

/// The number of values that a byte has, and so the length of a row.
const ROW_LENGTH: usize = 256;

/// A value for each colour. Those that have not been set have their default.
pub(super) struct ColourTable<T> {
    /// For each pair of red and green, the index of its row.
    row_indices: Vec<u32>,
    /// The first row is never changed. It serves every pair of red and green that has no row of its own.
    rows: Vec<[T; ROW_LENGTH]>,
}

impl<T: Copy + Default> Default for ColourTable<T> {
    fn default() -> Self {
        Self { row_indices: vec![0; ROW_LENGTH * ROW_LENGTH], rows: vec![[T::default(); ROW_LENGTH]] }
    }
}

impl<T: Copy + Default> ColourTable<T> {
    pub fn get(&self, [red, green, blue]: Rgb) -> T {
        let row_index = self.row_indices[usize::from(u16::from_be_bytes([red, green]))];
        self.rows[row_index as usize][usize::from(blue)]
    }

    pub fn get_mut(&mut self, [red, green, blue]: Rgb) -> &mut T {
        let row_index = &mut self.row_indices[usize::from(u16::from_be_bytes([red, green]))];
        if *row_index == 0 {
            *row_index = self.rows.len() as u32;
            self.rows.push([T::default(); ROW_LENGTH]);
        }
        &mut self.rows[*row_index as usize][usize::from(blue)]
    }

    /// Each colour that has a row, with its value, sorted by red, then by green and then by blue.
    pub fn entries(&self) -> impl Iterator<Item = (Rgb, T)> {
        let used_rows = (0..=u16::MAX).zip(&self.row_indices).filter(|(_, row_index)| **row_index != 0);
        used_rows.flat_map(|(red_and_green, &row_index)| {
            let [red, green] = red_and_green.to_be_bytes();
            (0..=u8::MAX).zip(&self.rows[row_index as usize]).map(move |(blue, &value)| ([red, green, blue], value))
        })
    }
}
