//! A cursor over one message in CDR, the encoding of ROS 2. `None` means that the bytes ran out.

use super::schema::{Number, Shape};

pub(super) struct Cdr<'a> {
    body: &'a [u8],
    position: usize,
    big_endian: bool,
}

impl<'a> Cdr<'a> {
    /// `None` unless the message is in plain CDR.
    pub fn new(message: &'a [u8]) -> Option<Self> {
        let [0, order @ (0 | 1), _, _, body @ ..] = message else { return None };
        Some(Self { body, position: 0, big_endian: *order == 0 })
    }

    #[inline]
    pub fn number(&mut self, number: Number) -> Option<f64> {
        let bits = self.bits(number.size())?;
        Some(match number {
            Number::Unsigned(_) => bits as f64,
            Number::Signed(size) => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
            Number::Float(4) => f32::from_bits(bits as u32).into(),
            Number::Float(_) => f64::from_bits(bits),
        })
    }

    /// The number of elements in the array that starts here.
    #[inline]
    pub fn length(&mut self, fixed: Option<usize>) -> Option<usize> {
        let length = fixed.or_else(|| usize::try_from(self.bits(4)?).ok())?;
        (length <= self.body.len()).then_some(length)
    }

    /// The bytes of the string that starts here.
    pub fn text(&mut self, character_bytes: usize) -> Option<&'a [u8]> {
        let length = self.length(None)?;
        self.take(1, length.checked_mul(character_bytes)?)
    }

    /// Passes over `count` values of this shape. Each takes a byte or more, which bounds the time.
    pub fn skip(&mut self, shape: &Shape, count: usize) -> Option<()> {
        match shape {
            _ if count == 0 => Some(()),
            Shape::Number(number) => {
                self.take(number.size(), number.size().checked_mul(count)?).map(drop)
            }
            Shape::Text(width) => (0..count).try_for_each(|_| self.text(*width).map(drop)),
            // ROS gives a message without fields one byte.
            Shape::Struct(fields) if fields.is_empty() => self.take(1, count).map(drop),
            Shape::Struct(fields) => {
                (0..count).try_for_each(|_| fields.iter().try_for_each(|f| self.skip(&f.1, 1)))
            }
            Shape::Array(element, fixed) => (0..count).try_for_each(|_| {
                let length = self.length(*fixed)?;
                self.skip(element, length)
            }),
        }
    }

    #[inline]
    fn bits(&mut self, size: usize) -> Option<u64> {
        let bits = match *self.take(size, size)? {
            [a] => u64::from(a),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            ref bytes => u64::from_le_bytes(bytes.try_into().ok()?),
        };
        Some(if self.big_endian { bits.swap_bytes() >> (64 - 8 * size) } else { bits })
    }

    /// The next `count` bytes from a multiple of `alignment`, which is a power of two.
    #[inline]
    fn take(&mut self, alignment: usize, count: usize) -> Option<&'a [u8]> {
        let start = (self.position + alignment - 1) & !(alignment - 1);
        let bytes = self.body.get(start..)?.get(..count)?;
        self.position = start + count;
        Some(bytes)
    }
}
