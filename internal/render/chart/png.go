package chart

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"sync"

	"git.sr.ht/~sbinet/gg"
	xfont "golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"
)

// pngScale is the pixels in a PNG for each unit of length.
const pngScale = 2.5

// easel is the memory that one picture takes, which the next can use: clearing
// fresh memory for each is a fifth of a report's time.
type easel struct {
	pixels  []byte
	encoder *png.EncoderBuffer
}

func (e *easel) Get() *png.EncoderBuffer       { return e.encoder }
func (e *easel) Put(buffer *png.EncoderBuffer) { e.encoder = buffer }

var easels = sync.Pool{New: func() any { return new(easel) }}

// PNG returns the chart on white.
func (c Chart) PNG() ([]byte, error) {
	e, _ := easels.Get().(*easel)
	defer easels.Put(e)
	blocks, height := c.layout()
	size := image.Rect(0, 0, int(pngScale*width), int(pngScale*height+0.5))
	e.pixels = slices.Grow(e.pixels[:0], 4*size.Dx()*size.Dy())[:4*size.Dx()*size.Dy()]
	pixels := &image.RGBA{Pix: e.pixels, Stride: 4 * size.Dx(), Rect: size}
	pen := gg.NewContextForRGBA(pixels)
	pen.SetLineCapButt()
	pen.InvertY()
	paint(&pngCanvas{Canvas: vgimg.NewWith(vgimg.UseImageWithContext(pixels, pen), vgimg.UseDPI(int(pngScale*vg.Inch)))}, blocks, height)
	var out bytes.Buffer
	// The default level takes far longer, to save a twentieth of the bytes.
	encoder := png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: e}
	if err := encoder.Encode(&out, indexed(pixels)); err != nil {
		return nil, fmt.Errorf("encode a plot: %w", err)
	}
	return out.Bytes(), nil
}

// pngCanvas draws text straight onto the image. vgimg resamples every letter in
// case it is rotated, which takes a third of a plot's time.
type pngCanvas struct {
	*vgimg.Canvas
	colour color.Color
}

func (c *pngCanvas) SetColor(colour color.Color) {
	c.colour = colour
	c.Canvas.SetColor(colour)
}

func (c *pngCanvas) FillString(face font.Face, at vg.Point, text string) {
	_, height := c.Size()
	pen := xfont.Drawer{Dst: c.Image(), Src: image.NewUniform(c.colour), Face: face.FontFace(c.DPI()),
		Dot: fixed.P(int(at.X*pngScale+0.5), int((height-at.Y)*pngScale+0.5))}
	pen.DrawString(text)
}

// indexed returns a picture in its 256 commonest colours, where those that agree
// in five bits of each channel count as one. A chart has little else, and its
// PNG is then a third of the size and much quicker to write.
func indexed(source *image.RGBA) *image.Paletted {
	pix := source.Pix
	binAt := func(i int) int { return int(pix[i]>>3)<<10 | int(pix[i+1]>>3)<<5 | int(pix[i+2]>>3) }

	type bin struct {
		count, r, g, b int
		index          uint8
	}
	bins := make([]*bin, 1<<15)
	var used []*bin
	for i := nextInk(pix, 0); i < len(pix); i = nextInk(pix, i+4) {
		b := bins[binAt(i)]
		if b == nil {
			b = &bin{}
			bins[binAt(i)], used = b, append(used, b)
		}
		b.count, b.r, b.g, b.b = b.count+1, b.r+int(pix[i]), b.g+int(pix[i+1]), b.b+int(pix[i+2])
	}
	slices.SortStableFunc(used, func(a, b *bin) int { return cmp.Compare(b.count, a.count) })

	out := image.NewPaletted(source.Rect, color.Palette{color.White})
	for _, b := range used {
		mean := func(sum int) uint8 { return uint8((sum + b.count/2) / b.count) }
		colour := color.RGBA{R: mean(b.r), G: mean(b.g), B: mean(b.b), A: 255}
		if len(out.Palette) < 256 {
			out.Palette = append(out.Palette, colour)
		}
		b.index = uint8(out.Palette.Index(colour))
	}
	for i := nextInk(pix, 0); i < len(pix); i = nextInk(pix, i+4) {
		out.Pix[i/4] = bins[binAt(i)].index
	}
	return out
}

const whiteRun = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"

// nextInk returns the offset of the first pixel from i on that is not white, as most are.
func nextInk(pix []byte, i int) int {
	for i+len(whiteRun) <= len(pix) && string(pix[i:i+len(whiteRun)]) == whiteRun {
		i += len(whiteRun)
	}
	for i < len(pix) && binary.LittleEndian.Uint32(pix[i:]) == math.MaxUint32 {
		i += 4
	}
	return i
}
