package batches

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
	"time"

	"chatgpt-web2api/internal/errcode"
	"chatgpt-web2api/internal/files"
	"chatgpt-web2api/internal/sleep"
)

// retryEvery is how often a step is tried again after the database has failed it.
const retryEvery = 2 * time.Second

// follow collects a batch's results in the background, and ends the batch. It needs changeMu.
func (s *Service) follow(id, endpoint string) {
	if s.ctx.Err() != nil {
		return
	}
	format := s.format
	s.workers.Go(func() {
		var pending []Item
		if !s.persist(id, func() (err error) {
			pending, err = s.with.Journal.BatchItems(id, Pending)
			return err
		}) {
			return
		}
		results := make(chan Item, len(pending))
		var waiters sync.WaitGroup
		defer waiters.Wait()
		for _, item := range pending {
			item.Body = nil
			waiters.Go(func() {
				if s.with.Turns.AwaitEnd(item.OperationID) && s.persist(id, func() error { return format.Resolve(s.ctx, endpoint, &item) }) {
					results <- item
				}
			})
		}
		if s.storeResults(id, results, len(pending)) {
			s.persist(id, func() error { return s.end(id) })
		}
	})
}

// storeResults stores that many results, together if they come together. It reports false if the daemon stops first.
func (s *Service) storeResults(id string, results <-chan Item, count int) bool {
	for count > 0 {
		var ready []Item
		select {
		case item := <-results:
			ready = append(ready, item)
		case <-s.ctx.Done():
			return false
		}
		for range len(results) {
			ready = append(ready, <-results)
		}
		slices.SortFunc(ready, byLine)
		if !s.persist(id, func() error { return s.with.Journal.SaveBatchResults(id, ready) }) {
			return false
		}
		count -= len(ready)
	}
	return true
}

func byLine(a, b Item) int { return cmp.Compare(a.Line, b.Line) }

// persist repeats a step until it succeeds. It reports false if the daemon stops
// first, or the step panics; the next start then finds the same work to do.
func (s *Service) persist(id string, step func() error) (done bool) {
	defer func() {
		if recovered := recover(); recovered != nil {
			s.with.Log.Error().Err(errcode.FromPanic(s.with.Log, recovered)).Str("batch_id", id).Msg("a batch cannot go on until the next start")
		}
	}()
	for logged := false; s.ctx.Err() == nil; logged = true {
		err := step()
		if err == nil {
			return true
		}
		if !logged && s.ctx.Err() == nil {
			s.with.Log.Error().Err(err).Str("batch_id", id).Msg("a batch's results were not stored; trying again")
		}
		if sleep.For(s.ctx, retryEvery) != nil {
			break
		}
	}
	return false
}

// end writes the output and error files, in the order of the input, and stores the batch as ended.
func (s *Service) end(id string) error {
	s.changeMu.Lock()
	defer s.changeMu.Unlock()
	b, err := s.Get(id)
	if err != nil {
		return err
	}
	items, err := s.Results(id, 0, MaxItems)
	if err != nil {
		return err
	}
	slices.SortFunc(items, byLine)
	if b.OutputFileID, err = s.writeFile(id+"_output.jsonl", items, true); err != nil {
		return err
	}
	if b.ErrorFileID, err = s.writeFile(id+"_error.jsonl", items, false); err != nil {
		return err
	}
	b.Ended = time.Now()
	return s.with.Journal.SaveBatch(b, nil, nil)
}

// writeFile keeps the answers, or the failures. With none it makes no file.
func (s *Service) writeFile(name string, items []Item, answered bool) (fileID string, _ error) {
	var lines bytes.Buffer
	for _, item := range items {
		if (item.Outcome == Answered) == answered {
			lines.Write(item.Result)
			lines.WriteByte('\n')
		}
	}
	if lines.Len() == 0 {
		return "", nil
	}
	file, err := s.with.Files.AddDownload(name, "application/jsonl", lines.Bytes())
	if err != nil {
		return "", err
	}
	_, err = s.with.Files.SetPurpose(file.ID, files.PurposeBatchOutput)
	return file.ID, err
}
