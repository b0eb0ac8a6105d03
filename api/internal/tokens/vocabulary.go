package tokens

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"hash/maphash"
	"io"
	"math"
	"sync"

	"github.com/pkoukk/tiktoken-go-loader/assets"
)

const (
	unranked = math.MaxUint32
	// The 200,000 tokens fill three quarters of the slots.
	slotCount = 1 << 18
	// A slot holds a line's offset plus one, under a few bits of its token's hash.
	offsetBits = 22
	offsetMask = 1<<offsetBits - 1
)

// vocabulary indexes a file of lines "BASE64 RANK". They are in order of rank,
// so a line's offset serves as its rank.
type vocabulary struct {
	file  io.ReaderAt
	seed  maphash.Seed
	slots []uint32
}

// lookup holds the buffers that one caller's lookups share.
type lookup struct{ key, line []byte }

var loadVocabulary = sync.OnceValue(func() *vocabulary {
	file, err := assets.Assets.Open("o200k_base.tiktoken")
	if err != nil {
		panic(err) // it is part of the executable
	}
	v := &vocabulary{file: file.(io.ReaderAt), seed: maphash.MakeSeed(), slots: make([]uint32, slotCount)}
	offset := uint32(0)
	for lines := bufio.NewScanner(file); lines.Scan(); {
		line := lines.Bytes()
		slot, tag := v.hash(line[:bytes.IndexByte(line, ' ')+1])
		for v.slots[slot] != 0 {
			slot = (slot + 1) % slotCount
		}
		v.slots[slot] = tag | (offset + 1)
		offset += uint32(len(line)) + 1
	}
	return v
})

func (v *vocabulary) hash(key []byte) (slot, tag uint32) {
	sum := maphash.Bytes(v.seed, key)
	return uint32(sum % slotCount), uint32(sum>>32) &^ offsetMask
}

func (v *vocabulary) rank(token []byte, l *lookup) uint32 {
	l.key = append(base64.StdEncoding.AppendEncode(l.key[:0], token), ' ')
	l.line = append(l.line[:0], l.key...)
	for slot, tag := v.hash(l.key); v.slots[slot] != 0; slot = (slot + 1) % slotCount {
		if v.slots[slot]&^offsetMask != tag {
			continue
		}
		offset := v.slots[slot]&offsetMask - 1
		if _, err := v.file.ReadAt(l.line, int64(offset)); err == nil && bytes.Equal(l.line, l.key) {
			return offset
		}
	}
	return unranked
}
