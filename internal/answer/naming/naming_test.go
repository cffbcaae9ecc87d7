package naming

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"gpubench/internal/answer/catalog"
)

func TestAStoredNameIsExplained(t *testing.T) {
	plain, pooled := Answer(catalog.AnswerSymbolVsMemcpy), Pooled(catalog.AnswerSymbolVsMemcpy, 12)
	assert.Equal(t, "Answer/symbol-vs-memcpy/pooled=12", pooled)
	assert.Equal(t, "symbol-vs-memcpy", Short(plain))
	assert.Contains(t, Meaning(plain), "a copy to a symbol")
	assert.Equal(t, Meaning(plain)+", averaged over 12 kinds and sizes of copy", Meaning(pooled))
	assert.Contains(t, Meaning(Answer("a-users-own")), "the two cases")
	assert.Empty(t, Meaning("Copy/size=4B"))
}
