import { foreign, mutated } from './mutate.js';
import { boot } from './state.js';

/** English, then Chinese and Japanese. Those that no source records are our own guesses. */
const table = /** @type {Record<string, [string, string]>} */ ({
  'Ask ChatGPT': ['询问 ChatGPT', 'ChatGPT に質問'],
  'Ask anything': ['询问任何问题', '質問してみましょう'],
  'Work with ChatGPT': ['使用 ChatGPT Work', 'ChatGPT と作業'],
  'New chat in {}': ['{}中的新聊天', '{} 内の新しいチャット'],
  Send: ['发送', '送信'],
  'Send prompt': ['发送提示', 'プロンプトを送信する'],
  Stop: ['停止', '停止'],
  'Stop streaming': ['停止生成', 'ストリーミングの停止'],
  'Start Voice': ['开始语音', '音声を開始する'],
  Dictate: ['听写', '音声入力'],
  'Add files and more': ['添加文件等', 'ファイルの追加など'],
  'Attach files': ['附加文件', 'ファイルを添付'],
  'Attach photos': ['附加照片', '写真を添付'],
  'Attach photos or videos': ['附加照片或视频', '写真または動画を添付'],
  'Remove {}': ['移除 {}', '{} を削除'],
  'Unable to upload {}': ['无法上传 {}', '{} をアップロードできません'],
  'Add photos & files': ['添加照片和文件', '写真とファイルを追加'],
  'Create image': ['创建图片', '画像を作成する'],
  'Web search': ['网页搜索', 'ウェブ検索'],
  'Deep research': ['深度研究', 'Deep research'],
  'Select ChatGPT model': ['选择 ChatGPT 模型', 'ChatGPT モデルを選択'],
  'Select model': ['选择模型', 'モデルを選択'],
  'Thinking effort': ['思考强度', '思考量'],
  Power: ['强度', 'パワー'],
  Advanced: ['高级', '詳細設定'],
  Model: ['模型', 'モデル'],
  Effort: ['思考强度', '推論レベル'],
  Default: ['默认', 'デフォルト'],
  'Older models': ['旧版模型', '以前のモデル'],
  Think: ['思考', '思考する'],
  Low: ['低', '低い'],
  Latest: ['最新', '最新'],
  Instant: ['极速', '最速'],
  Medium: ['中', '中程度'],
  High: ['高', '高い'],
  'Extra High': ['极高', '非常に高い'],
  '{}, {} of {}.': ['{}，第 {} 项，共 {} 项', '{}、{} / {}。'],
  'Usage limit reached': ['已达到使用上限', '使用上限に達しました'],
  'Resets on {}': ['将于 {} 重置', '{} にリセットされます'],
  'Composer mode': ['输入模式', '入力モード'],
  Chat: ['聊天', 'チャット'],
  Work: ['工作', 'Work'],
  'Temporary chat': ['临时聊天', '一時チャット'],
  'Turn on temporary chat': ['开启临时聊天', '一時チャットをオンにする'],
  'Turn off temporary chat': ['关闭临时聊天', '一時チャットをオフにする'],
  Continue: ['继续', '続ける'],
  'Log in': ['登录', 'ログイン'],
  'Sign up for free': ['注册', '無料でサインアップ'],
  'You said:': ['你说：', 'あなた:'],
  'ChatGPT said:': ['ChatGPT 说：', 'ChatGPT:'],
  'Response complete': ['回答已完成', '回答が完了しました'],
  Copy: ['复制', 'コピーする'],
  Retry: ['重试', '再試行'],
  'Too many requests': ['请求过于频繁', 'リクエストが多すぎます'],
  'You’re making requests too quickly. We’ve temporarily limited access to your conversations to protect your data.': [
    '你的请求过于频繁。我们已暂时限制你访问对话记录。',
    'リクエストの頻度が高すぎます。会話へのアクセスを一時的に制限しました。',
  ],
  'Introducing {}': ['{} 全新登场', '{} のご紹介'],
  'Our smartest model yet, with faster answers.': ['我们迄今最智能的模型，回答更快。', 'これまでで最も賢く、回答も速いモデルです。'],
  'Try it now': ['立即试用', '今すぐ試す'],
  Close: ['关闭', '閉じる'],
  'We’ve updated our Terms of Use': ['我们更新了使用条款', '利用規約を更新しました'],
  'To keep using ChatGPT, please agree to our Terms of Use and Privacy Policy.': [
    '要继续使用 ChatGPT，请同意我们的使用条款和隐私政策。',
    'ChatGPT を引き続き使用するには、利用規約とプライバシーポリシーに同意してください。',
  ],
  Accept: ['同意', '同意する'],
  'Got it': ['知道了', '了解'],
  'Suspicious activity detected': ['检测到可疑活动', '不審なアクティビティが検出されました'],
  'Your session has expired': ['你的会话已过期', 'セッションの有効期限が切れました'],
  "You've reached the maximum length for this conversation, but you can keep talking by starting a new chat.": [
    '你已达到此对话的长度上限，你可以开始新聊天以继续对话。',
    'この会話は長さの上限に達しましたが、新しいチャットで続けられます。',
  ],
  'Start new chat': ['开始新对话', '新しいチャットを開始'],
});

const column = ['zh', 'ja'].indexOf(boot.faults.Language);
export const language = mutated ? 'xx' : (['zh-CN', 'ja-JP'][column] ?? 'en-US');

/** A label in the interface language, with values in place of {}. @param {string} english @param {(string | number)[]} values */
export function t(english, ...values) {
  const label = mutated ? foreign(english) : (table[english]?.[column] ?? english);
  return label.replaceAll('{}', () => String(values.shift()));
}
