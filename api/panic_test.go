package api

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
)

func TestAPanicInAHandlerSaysSentUnknown(t *testing.T) {
	router := testServer(t).router()
	router.POST("/crash", func(*gin.Context) { panic("a bug") })
	reply := httptest.NewRecorder()
	router.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/crash", nil))
	if reply.Code != http.StatusInternalServerError || reply.Header().Get("X-Should-Retry") != "false" || !strings.Contains(reply.Body.String(), `"sent":"unknown"`) {
		t.Errorf("got %d %v %s", reply.Code, reply.Header(), reply.Body)
	}
}
